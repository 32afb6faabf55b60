"""The commands, with a module for each, and what they share."""
