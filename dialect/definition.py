"""The `ascend` dialect for an xDSL context, and the names that `xdsl_ascend.dialect` exports."""

from xdsl.ir import Dialect

from . import instruction_ops
from .array_map import MAP_OPS, ArrayMapOp, ReduceOp
from .assertions import ASSERTIONS, AssertInBoundsOp, CheckInBoundsOp, RequireOp
from .attributes import CoreAttr, Float4E1M2Type, HiFloat8Type, SpaceAttr
from .epilogue import ConvertOp, EpilogueInput, YieldOp
from .hardware_op import HardwareOp, NeedsLowering
from .instruction_ops import *  # noqa: F403
from .launch import HOLDS, LAUNCHER, TOP_BIT_FLIPPED, LaunchOp
from .matmul import MATMUL_ATTRIBUTES, MATMUL_OPS, MatmulOp
from .matmul.attributes import ScheduleAttr, SourceTiling, SourceTilingAttr
from .ops import (
    OPS,
    QUERIES,
    BlockIdxOp,
    BlockNumOp,
    GetCtrlOp,
    InstructionOp,
    IsAicOp,
    IsAivOp,
    SubBlockIdOp,
)
from .schedule import Schedule
from .target.elements import Element
from .target.hardware import CoreKind, Pipe, Space
from .target.instructions.common import LoadCache, StoreCache, UnitFlag
from .target.instructions.control import Hf32Rounding
from .target.instructions.copy_out import DualDst
from .target.instructions.loads_to_l1 import ChannelPad
from .target.instructions.sync import LockMode
from .target.quant import QuantMode, Relu
from .tile_map import MapOp as TileMapOp
from .tiles import TILE_OPS, Conversion, Tile, TileType
from .tiles import AllocOp as TileAllocOp
from .tiles import BarrierOp as TileBarrierOp
from .tiles import LoadOp as TileLoadOp
from .tiles import MmadOp as TileMmadOp
from .tiles import StoreOp as TileStoreOp
from .vector.index import IndexOp
from .vector.op import VectorOp, VectorOperand

Ascend = Dialect(
    "ascend",
    [
        *OPS.values(),
        VectorOp,
        *QUERIES,
        *ASSERTIONS,
        *TILE_OPS,
        TileMapOp,
        *MATMUL_OPS,
        *MAP_OPS,
        LaunchOp,
    ],
    [SpaceAttr, CoreAttr, Float4E1M2Type, HiFloat8Type, TileType, *MATMUL_ATTRIBUTES],
)

__all__ = [
    "HOLDS",
    "LAUNCHER",
    "TOP_BIT_FLIPPED",
    "ArrayMapOp",
    "Ascend",
    "AssertInBoundsOp",
    "BlockIdxOp",
    "BlockNumOp",
    "ChannelPad",
    "CheckInBoundsOp",
    "Conversion",
    "ConvertOp",
    "CoreAttr",
    "CoreKind",
    "DualDst",
    "Element",
    "EpilogueInput",
    "Float4E1M2Type",
    "GetCtrlOp",
    "HardwareOp",
    "Hf32Rounding",
    "HiFloat8Type",
    "IndexOp",
    "InstructionOp",
    "IsAicOp",
    "IsAivOp",
    "LaunchOp",
    "LoadCache",
    "LockMode",
    "MatmulOp",
    "NeedsLowering",
    "Pipe",
    "QuantMode",
    "ReduceOp",
    "Relu",
    "RequireOp",
    "Schedule",
    "ScheduleAttr",
    "SourceTiling",
    "SourceTilingAttr",
    "Space",
    "SpaceAttr",
    "StoreCache",
    "SubBlockIdOp",
    "Tile",
    "TileAllocOp",
    "TileBarrierOp",
    "TileLoadOp",
    "TileMapOp",
    "TileMmadOp",
    "TileStoreOp",
    "TileType",
    "UnitFlag",
    "VectorOp",
    "VectorOperand",
    "YieldOp",
]
__all__ += instruction_ops.__all__
