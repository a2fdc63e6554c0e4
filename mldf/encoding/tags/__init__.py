"""A column that lists each row's labels: as text with a separator, or as lists or records."""

from mldf.encoding.tags.column import TagLists, split_tags

__all__ = ["TagLists", "split_tags"]
