"""Kernels on torch tensors. Most of its modules import torch, so they are loaded on demand."""
