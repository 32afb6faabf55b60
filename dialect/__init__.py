"""Ops, types and attributes, and the facts about the hardware and its C API."""
