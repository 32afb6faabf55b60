"""The registers that the copies between GM and UB read."""

from ..instruction import AIV_ONLY, Instruction
from ..operands import integer
from ..registers import Register
from .copy_loops import SetLoopSize, SetLoopStride


class SetPadElement(Instruction, family=True):
    runs_on = AIV_ONLY
    pad_value: int = integer("uint32_t", 0, 2**32 - 1, "the element's bits")


class SetCopyPadVal(SetPadElement):
    """Set the element with which `copy_gm2ub_align` pads."""

    sets = (Register.UB_PAD,)


class SetGm2ubLoopSize(SetLoopSize):
    """Set the counts of the two loops around copies from GM to UB. Restore (1, 1) after use."""

    runs_on = AIV_ONLY
    sets = (Register.GM2UB_LOOP_SIZE,)


class SetGm2ubLoop1Stride(SetLoopStride):
    """Set the strides of the inner loop around copies from GM to UB."""

    runs_on = AIV_ONLY
    sets = (Register.GM2UB_LOOP1_STRIDE,)


class SetGm2ubLoop2Stride(SetGm2ubLoop1Stride):
    """Set the strides of the outer loop around copies from GM to UB."""

    sets = (Register.GM2UB_LOOP2_STRIDE,)


class SetUb2gmLoopSize(SetLoopSize):
    """Set the counts of the two loops around copies from UB to GM. Restore (1, 1) after use."""

    runs_on = AIV_ONLY
    sets = (Register.UB2GM_LOOP_SIZE,)


class SetUb2gmLoop1Stride(SetLoopStride):
    """Set the strides of the inner loop around copies from UB to GM."""

    runs_on = AIV_ONLY
    sets = (Register.UB2GM_LOOP1_STRIDE,)
    on_chip_stride = "src_stride"
    src_stride: int = integer("uint64_t", 0, 2**21 - 1, "bytes")
    dst_stride: int = integer("uint64_t", 0, 2**40 - 1, "bytes")


class SetUb2gmLoop2Stride(SetUb2gmLoop1Stride):
    """Set the strides of the outer loop around copies from UB to GM."""

    sets = (Register.UB2GM_LOOP2_STRIDE,)
