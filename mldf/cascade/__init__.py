"""The cascade loop, its layers and reuse rules, and the estimators made of them. Internal."""
