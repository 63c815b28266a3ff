"""Matching a string."""
