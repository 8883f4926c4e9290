"""From strings to tokens, words, parts of speech and candidate phrases."""
