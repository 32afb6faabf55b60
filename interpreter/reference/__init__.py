"""Source programs on plain arrays: the references that `ascend-check` compares kernels with."""
