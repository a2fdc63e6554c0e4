"""The estimators' base classes."""
