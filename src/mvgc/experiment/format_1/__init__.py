"""What a stopped run of format 1 needs in order to go on as it began. Nothing else may use this."""
