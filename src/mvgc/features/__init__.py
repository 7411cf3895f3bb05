"""From raw columns to well-scaled features."""
