"""From users' files and functions to IR."""
