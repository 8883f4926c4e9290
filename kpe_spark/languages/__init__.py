"""Languages other than English: telling them apart, and finding their phrases."""
