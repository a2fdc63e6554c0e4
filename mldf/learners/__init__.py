"""MLDF, MLDF+ and gcForest."""
