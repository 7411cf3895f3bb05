"""Lightning's side of a fit: the trainer, the history, and what an exact resume needs."""
