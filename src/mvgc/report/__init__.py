"""Run folders in; tables, plots and a page out. Nothing here imports torch, so a report starts at once."""
