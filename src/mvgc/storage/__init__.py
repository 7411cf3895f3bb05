"""What users keep: the files of a run folder, and how those of earlier formats are read."""
