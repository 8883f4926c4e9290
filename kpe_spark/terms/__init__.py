"""Users' own words: stop phrases and vocabularies."""
