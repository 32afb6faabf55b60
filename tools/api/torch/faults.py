"""What can go wrong with NPU tensors. It is apart from torch, so the catalogue needs none."""

from ....dialect.diagnostics import Kind, Severity

NPU_BUILD = Kind("npu-build", Severity.ERROR, "A kernel cannot be built or loaded for NPU tensors.")
NPU_LAUNCH = Kind("npu-launch", Severity.ERROR, "A launch on NPU tensors returns an error status.")
