"""The formats of publishers, indexes and reference managers, one module each."""
