"""A run: config in, result out."""
