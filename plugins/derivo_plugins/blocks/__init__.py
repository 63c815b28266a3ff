"""Crossover at useful blocks."""
