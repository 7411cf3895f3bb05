"""Explain one run: its clusters, its views, and its assignments as a workbook."""
