"""Document frequencies: counting them, and looking them up."""
