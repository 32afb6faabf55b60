"""Instruction selection: from tile ops to calls of the C API."""
