"""From eye tracking to a lexicon of reading times (Zhang and Zhang, 2021). Free of Spark."""
