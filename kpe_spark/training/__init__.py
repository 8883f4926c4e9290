"""From records with keywords to a model, in this process."""
