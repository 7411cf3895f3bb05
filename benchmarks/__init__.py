"""Timings (`python -m benchmarks`) and scores (`python -m benchmarks.results`), run from the checkout."""
