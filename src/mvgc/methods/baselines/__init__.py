"""Rival methods, on the same shared pieces and under the same protocol."""
