"""Methods that score candidate phrases, one to a module."""
