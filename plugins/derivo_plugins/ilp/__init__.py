"""Rules from facts and examples."""
