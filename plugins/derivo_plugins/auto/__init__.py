"""A method for those who want an answer."""
