"""Where graphs come from, and how they reach a method."""
