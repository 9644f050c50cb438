"""Helpers that know nothing of bags."""
