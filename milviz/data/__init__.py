"""Bags, their schema and labels, their split, and the feature space."""
