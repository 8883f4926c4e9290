"""Training data from the hashtags of raw posts. Nothing here needs Spark."""
