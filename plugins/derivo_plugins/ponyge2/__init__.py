"""Projects of PonyGE2."""
