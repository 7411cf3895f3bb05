"""Compare runs: one row per configuration, named, ranked and set beside published figures."""

from mvgc.report.comparison.rows import compare

__all__ = ["compare"]
