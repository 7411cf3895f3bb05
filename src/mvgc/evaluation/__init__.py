"""Scores of a clustering. Only this package ever looks at true labels."""
