"""Profiles as text, traces and pictures."""
