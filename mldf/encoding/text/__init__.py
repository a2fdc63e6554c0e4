"""Columns of free text: as words, as characters, and through a pretrained encoder if asked."""
