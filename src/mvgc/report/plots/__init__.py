"""The figures of both kinds of report."""
