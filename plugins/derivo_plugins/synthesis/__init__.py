"""Programs from examples."""
