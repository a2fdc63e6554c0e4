"""Multi-label deep forest."""
