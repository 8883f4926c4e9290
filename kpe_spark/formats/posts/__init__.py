"""The formats of social platforms, one module each."""
