"""A frame becomes matrices, and scores become the caller's values."""
