"""Passes that make instruction-level IR cheaper, and keep its meaning."""
