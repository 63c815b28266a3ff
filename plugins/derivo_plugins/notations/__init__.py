"""The notations of grammars."""
