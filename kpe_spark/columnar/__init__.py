"""Flat-array building blocks, which know nothing of language."""
