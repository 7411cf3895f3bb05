"""`python -m src.train` in a checkout is `mvgc-train` once installed."""

from mvgc.experiment.cli import main

if __name__ == "__main__":
    main()
