"""Splits, experiments, ablations and statistics. Internal."""
