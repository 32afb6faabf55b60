"""Commands and the Python API."""
