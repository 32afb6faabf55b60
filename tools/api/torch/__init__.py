"""Kernels on torch tensors. Its modules import torch, so they are loaded only on demand."""
