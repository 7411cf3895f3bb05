"""A user's own data: a folder of tables, or one .mat or .npz file."""
