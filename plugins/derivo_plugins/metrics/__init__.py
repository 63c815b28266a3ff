"""Measures of a population, for the history."""
