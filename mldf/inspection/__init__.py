"""Scoring predictions, and looking into what a model has learnt."""
