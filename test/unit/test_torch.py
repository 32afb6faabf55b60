"""CPU tensors in the Python API: torch's own where it is installed, and always a stand-in."""

import sys
from types import SimpleNamespace

import ml_dtypes
import numpy as np
import pytest

import xdsl_ascend as xa

TYPES = {"bf16": "bfloat16", "e4m3": "float8_e4m3fn", "e5m2": "float8_e5m2", "f32": "float32"}


class Tensor:
    """Refuses NumPy what torch refuses it."""

    def __init__(self, array, requires_grad=False):
        self.array, self.requires_grad = array, requires_grad
        self.dtype = f"torch.{array.dtype.name}"

    def __array__(self, dtype=None, copy=None):
        if self.requires_grad or not hasattr(np, self.array.dtype.name):
            raise TypeError("cannot convert the tensor")
        return self.array

    def detach(self):
        return Tensor(self.array)

    def view(self, dtype):
        return Tensor(self.array.view(dtype))


@pytest.fixture(params=["stand-in", "torch"])
def tensor(request, monkeypatch):
    """Makes a transposed tensor of a matrix."""
    if request.param == "torch":
        torch = pytest.importorskip("torch")
        return lambda rows, name, grad: (
            torch.tensor(rows).to(getattr(torch, name)).requires_grad_(grad).T
        )
    module = SimpleNamespace(Tensor=Tensor, int8=np.int8, int16=np.int16)
    monkeypatch.setitem(sys.modules, "torch", module)
    return lambda rows, name, grad: Tensor(rows.astype(getattr(ml_dtypes, name, name)).T, grad)


@pytest.mark.parametrize("element", TYPES)
def test_operands(tensor, element):
    a, b = np.random.default_rng(0).integers(-4, 5, (2, 32, 32)).astype(np.float32)
    given = tensor(a, TYPES[element], False), tensor(b, TYPES[element], True)
    np.testing.assert_array_equal(xa.matmul(32, 32, 32, a=element)(*given), a.T @ b.T)


def test_a_written_tensor(tensor):
    @xa.kernel
    def square(x: xa.bf16[16, 16], out: xa.bf16[16, 16]):
        acc = xa.alloc((16, 16), xa.f32)
        xa.mmad(acc, xa.load(x, "l0a"), xa.load(x, "l0b"), first=True)
        xa.store(out, acc)

    kernel, rows = xa.compile(square), np.tri(16, dtype=np.float32)
    x, out = tensor(rows, "bfloat16", True), tensor(rows, "bfloat16", False)
    kernel(x, out)
    # The scales of the words are the values themselves.
    np.testing.assert_array_equal(xa.unpack_config(xa.pack_config(out)).scale, rows.T @ rows.T)
    with pytest.raises(xa.CompileError, match="autograd would not see"):
        kernel(out, x)
