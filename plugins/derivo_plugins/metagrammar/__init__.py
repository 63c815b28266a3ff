"""Grammars that evolve with their programs."""
