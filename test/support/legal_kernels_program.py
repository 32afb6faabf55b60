"""The instructions of a planned kernel."""

from contextlib import contextmanager

import numpy as np
from legal_kernels_plan import ATOMICS, BITS, SECOND_COLUMNS, cd, up
from legal_kernels_writer import Writer, memref

_L1_LOCK, _L0C_LOCK = 2, 3
"""Locks 0 and 1 guard the two halves of L0A and L0B."""


class Program(Writer):
    def __init__(self, plan, data):
        super().__init__()
        self.plan, self.data = plan, data
        self.tile = up(plan.extents[0], 16) * up(plan.extents[1], 16)
        self.image_bytes = plan.image_size * BITS[plan.result] // 8
        is_mixed = plan.to_ub or plan.destination == "L1"
        self.op("init")
        self.block = self.value("ascend.block_idx")
        if is_mixed:
            self.buffer("ub", "ub", plan.result, plan.image_size)
            with self.region(f"scf.if {self.value('ascend.is_aic')}"):
                self._cube()
            with self.region(f"scf.if {self.value('ascend.is_aiv')}"):
                self._vector()
        else:
            self._cube()
        self.op("sync_pipe", "ALL")
        parameters = [
            f"%{name}: {memref(type_, *value.shape) if np.ndim(value) else type_}"
            for name, (type_, value) in data.arguments.items()
        ]
        self.text = self.kernel(parameters, "mix" if is_mixed else "aic", plan.blocks)

    @contextmanager
    def _locked(self, pipe, mutex, wanted=True):
        is_used = wanted and self.plan.sync == "locks"
        if is_used:
            self.op("lock", pipe, mutex)
        yield
        if is_used:
            self.op("unlock", pipe, mutex)

    def _signal(self, half, *event):
        if self.plan.sync == "events":
            self.op(f"sync_{half}", *event)

    def _cube(self):
        plan = self.plan
        ctrl = self._set_modes() if plan.accumulator == "f32" else None
        if plan.unit_flag:
            by_rows = plan.layout == "ND" or (plan.layout == "Nz" and BITS[plan.result] <= 8)
            self.op(f"set_mmad_direction_{'n' if by_rows else 'm'}")
        self._set_epilogue()
        with self._locked("MTE2", _L1_LOCK):
            self._load_l1()
        self._signal("notify", "MTE2", "MTE1", 0)
        self._signal("wait", "MTE2", "MTE1", 0)
        with self._locked("MTE1", _L1_LOCK), self._locked("M", _L0C_LOCK, not plan.unit_flag):
            self._products()
        if not plan.unit_flag:
            self._signal("notify", "M", "FIX", 0)
            self._signal("wait", "M", "FIX", 0)
        with self._locked("FIX", _L0C_LOCK, not plan.unit_flag):
            self._deliver()
        if ctrl:
            self.op("set_ctrl", ctrl)

    def _set_modes(self):
        plan, ctrl = self.plan, self.value("ascend.get_ctrl")
        name, bits = ("andi", ~(1 << 48)) if plan.saturate else ("ori", 1 << 48)
        mask = self.value(f"arith.constant {bits} : i64")
        self.op("set_ctrl", self.value(f"arith.{name} {ctrl}, {mask} : i64"))
        if plan.hf32:
            self.op("enable_hf32")
            self.op("set_hf32_round_mode", plan.hf32)
        if plan.hif8_mode:
            self.op("enable_hif8")
        return ctrl

    def _set_epilogue(self):
        plan, data = self.plan, self.data
        if plan.scale_source:
            self._set_scale()
        if plan.relu == "SCALAR":
            self.op("set_l0c_copy_relu_alpha", alpha=float(data.alphas[0]))
        quant_slot, relu_slot = plan.table_slots
        tables = [("words", "fb", 128 * quant_slot), ("alphas", "fb_relu", 64 * relu_slot)]
        tables = [each for each in tables if each[0] in data.arguments]
        for event_id, (name, space, address) in enumerate(tables):
            type_, entries = data.arguments[name]
            l1 = self.buffer(f"{name}_l1", "l1", type_, entries.size)
            table = self.buffer(f"{name}_fb", space, type_, entries.size, address)
            self.op("copy_gm2l1", l1, f"%{name}", len_burst=entries.nbytes // 32)
            self.event("MTE2", "FIX", event_id)
            self.op("copy_l12fb", table, l1, len_burst=entries.nbytes // 64)
        if tables:
            self.op("set_l0c_copy_config", relu_pre_addr=relu_slot, quant_pre_addr=quant_slot)
            self.op("sync_pipe", "FIX")

    def _set_scale(self):
        source, data = self.plan.scale_source, self.data
        value = {"literal": data.scale, "packed": int(data.words[0]), "argument": "%scale"}
        if source.endswith("GM"):
            type_ = memref(data.arguments["scale"][0], 2)
            value[source] = self.value(f"memref.load %scale[{self.index(1)}] : {type_}")
        if source in ("packed", "word in GM"):
            self.op("set_prequant", config=value[source])
        else:
            self.op("set_prequant", scale=value[source], offset=data.offset, signed=data.signed)

    def _to_nz(self, name, type_, src, rows, columns, pitch, matrices=1, transposes=False):
        """Loads matrices that lie back to back, and gives the elements that each takes in L1."""
        size = BITS[type_] // 8
        # A transpose reads whole squares, and a GEMV row is read in whole fractals.
        step = pitch * up(columns, max(16, 32 // size))
        l1 = self.buffer(f"{name}_l1", "l1", type_, matrices * step + (pitch == 1) * 512 // size)
        self.op(
            "set_gm2l1_nz_para",
            matrix_num=matrices,
            dst_nz_c0_stride=pitch,
            dst_nz_matrix_stride=step * size // 32,
        )
        self.op(
            f"copy_gm2l1_{'dn' if transposes else 'nd'}2nz",
            l1,
            src,
            loop1_src_stride=size * (rows if transposes else columns),
            n_value=rows,
            d_value=columns,
            loop4_src_stride=size * rows * columns,
        )
        return step

    def _load_l1(self):
        plan = self.plan

        def operand(name, type_, src, size, route, matrices):
            if route in ("T", "trans"):
                pitch = up(plan.k, plan.square)
                return self._to_nz(name, type_, src, plan.k, size, pitch, matrices)
            pitch = 1 if plan.gemv and name == "a" else up(size, 16)
            return self._to_nz(name, type_, src, size, plan.k, pitch, matrices, route == "D")

        a = self.at("%a", self.block, plan.batch * plan.m * plan.k)
        self.a_step = operand("a", plan.a_type, a, plan.m, plan.a_route, plan.batch)
        operand("b", plan.b_type, "%b", plan.n, plan.b_route, 1)
        if plan.bias:
            self._to_nz("bias", plan.bias, "%bias", 1, plan.n, 1)
        if plan.destination == "second product":
            self._to_nz("weights", "i8", "%weights", SECOND_COLUMNS, plan.n, up(SECOND_COLUMNS, 16))

    def _products(self):
        plan = self.plan
        if plan.bias:
            entries = up(plan.extents[1], 16)
            table = self.buffer("bias_bt", "bt", plan.accumulator, entries, plan.bias_address)
            blocks, converts = cd(plan.n, 16) * BITS[plan.bias] // 16, int(plan.bias == "f16")
            self.op("copy_l12bt", table, "%bias_l1", conv_control=converts, len_burst=blocks)
        self.buffer("acc", "l0c", plan.accumulator, plan.batch * self.tile)
        for slot in range(plan.buffers):
            self._signal("notify", "M", "MTE1", slot)
        with self.loop("matrix", plan.batch), self.loop("slice", cd(plan.k, plan.depth)):
            self._slice()
        for slot in range(plan.buffers):
            self._signal("wait", "M", "MTE1", slot)

    def _slice(self):
        plan = self.plan
        slot = self.arith("remui", "%slice", 2) if plan.buffers == 2 else 0
        start = self.arith("muli", "%slice", plan.depth)
        depth = self.arith("minsi", plan.depth, self.arith("subi", plan.k, start))
        self._signal("wait", "M", "MTE1", slot)
        with self._locked("MTE1", slot):
            matrix = self.arith("muli", "%matrix", self.a_step)
            a = self._load_l0("a", plan.a_type, plan.m, plan.a_route, matrix, slot, start, depth)
            b = self._load_l0("b", plan.b_type, plan.n, plan.b_route, 0, slot, start, depth)
        self._signal("notify", "MTE1", "M", slot)
        self._signal("wait", "MTE1", "M", slot)
        with self._locked("M", slot):
            self._multiply(a, b, depth)
        self._signal("notify", "M", "MTE1", slot)

    def _load_l0(self, name, type_, size, route, matrix, slot, start, depth):
        plan, pitch = self.plan, self.plan.pitch(size, route)
        l0 = self.buffer(f"{name}_l0", f"l0{name}", type_, plan.buffers * pitch * plan.depth)
        half = self.arith("muli", slot, pitch * plan.depth)
        dst, src, load = f"{l0}[{half}]", f"%{name}_l1[{matrix}]", f"copy_l12l0{name}"
        if plan.gemv and name == "a":
            src = f"%a_l1[{self.arith('addi', matrix, start)}]"
            fractals = self.arith("ceildivsi", depth, 16 * plan.c0)
            self.op(load, dst, src, m_step=1, k_step=fractals, src_stride=1, dst_stride=1)
        elif route in ("P", "D"):
            self.op(
                load,
                dst,
                src,
                k_start_position=self.arith("divui", start, plan.c0),
                m_step=pitch // 16,
                k_step=self.arith("ceildivsi", depth, plan.c0),
                src_stride=pitch // 16,
                dst_stride=pitch // 16,
            )
        else:
            first, squares = (
                self.arith("divui", start, 16),
                self.arith("ceildivsi", depth, plan.square),
            )
            if route == "trans":
                self._transpose_squares(half, first, squares, pitch)
                return dst
            self.op(
                f"{load}_transpose",
                dst,
                src,
                m_start_position=first,
                m_step=self.arith("muli", squares, plan.square // 16),
                k_step=pitch // plan.c0,
                src_stride=up(plan.k, plan.square) // 16,
                dst_stride=pitch // 16,
            )
        return dst

    def _transpose_squares(self, half, first, squares, pitch):
        """One call for each row of squares of B."""
        plan = self.plan
        slab, tall, wide = up(plan.k, plan.square) // 16, plan.square // 16, plan.square // plan.c0
        gaps = {"dst_frac_gap": pitch // 16 - 1, "src_frac_gap": slab - 1} if wide == 2 else {}
        with self.loop("square", squares) as square:
            at = self.arith("addi", half, self.arith("muli", square, plan.square * pitch))
            self.op(
                "copy_l12l0b_trans",
                f"%b_l0[{at}]",
                "%b_l1",
                index_id=self.arith("addi", first, self.arith("muli", square, tall)),
                repeat=pitch // plan.square,
                src_stride=wide * slab,
                dst_gap=tall - 1,
                **gaps,
            )

    def _multiply(self, a, b, depth):
        plan, (m, n) = self.plan, self.plan.extents
        pointers = self.at("%acc", "%matrix", self.tile), a, b
        operands = {"m": m, "k": depth, "n": n, "disable_gemv": not plan.gemv}
        if plan.unit_flag:
            is_last = self.arith("cmpi eq,", "%slice", cd(plan.k, plan.depth) - 1)
            operands["unit_flag_mode"] = self.arith("select", is_last, 3, 2)
        is_first = self.arith("cmpi eq,", "%slice", 0)
        if plan.bias_address:
            with self.region(f"scf.if {is_first}"):
                self.op("mmad", *pointers, **operands, c_matrix_source=True, bias=plan.bias_address)
            with self.region("else"):
                self.op("mmad", *pointers, **operands)
        else:
            operands["c_matrix_source" if plan.bias else "c_matrix_init_val"] = is_first
            self.op("mmad", *pointers, **operands)
        if (m // 16) * (n // 16) < 10:
            self.op("sync_pipe", "M")

    def _copy_out(self, dst, **operands):
        plan = self.plan
        if plan.layout != "Nz":
            operands[f"enable_nz2{plan.layout.lower()}"] = True
            self.op(
                "set_l0c_copy_nz_para",
                matrix_num=plan.batch,
                src_nz_matrix_stride=self.tile // 16,
                dst_matrix_stride=plan.matrix_stride,
            )
        if plan.layout == "DN":
            self.op("set_l0c_copy_channel_para")
        if plan.unit_flag:
            operands["unit_flag_mode"] = "ENABLE_UPDATE"
        self.op(
            "copy_l0c",
            dst,
            "%acc",
            n_size=plan.n,
            m_size=plan.m,
            dst_stride=plan.dst_stride,
            src_stride=up(plan.extents[0], 16),
            quant_pre_mode=plan.mode,
            relu_pre_mode=plan.relu,
            **operands,
        )

    def _deliver(self):
        plan = self.plan
        if plan.destination == "GM":
            out = "%out" if plan.shares_output else self.at("%out", self.block, plan.image_size)
            if plan.atomic:
                self.op(f"set_atomic_add_{ATOMICS[plan.result]}")
            self._copy_out(out, enable_channel_split=plan.channel_split)
            if plan.atomic:
                self.op("disable_dma_atomic")
        elif plan.to_ub:
            self.op("sync_block_wait", "FIX", 0)
            if plan.is_split:
                self._copy_out("%ub", dual_dst_ctrl=f"DUAL_DST_SPLIT_{plan.destination[-1]}")
            else:
                self._copy_out("%ub", sub_blockid=plan.sub_block)
            self.op("sync_block_arrive", "FIX", 1)
        else:
            self.buffer("result", "l1", plan.result, plan.image_size)
            (self._through_l1 if plan.destination == "L1" else self._second_product)()

    def _through_l1(self):
        """The result lands on a copy of `out`, so its gaps can travel back with it."""
        plan, blocks = self.plan, self.image_bytes // 32
        out = self.at("%out", self.block, plan.image_size)
        self.op("copy_gm2l1", "%result", out, len_burst=blocks)
        self.event("MTE2", "FIX", 2)
        self._copy_out("%result")
        self.event("FIX", "MTE1")
        self.op("copy_l12ub", "%ub", "%result", sub_blockid=plan.sub_block, burst_len=blocks)
        self.op("sync_block_arrive", "MTE1", 1)

    def _second_product(self):
        m, k, n = self.plan.m, self.plan.n, SECOND_COLUMNS
        self._copy_out("%result")
        self.event("FIX", "MTE1")
        for side, src, rows in (("a", "%result", cd(m, 16)), ("b", "%weights_l1", cd(n, 16))):
            l0 = self.buffer(f"second_{side}", f"l0{side}", "i8", 16 * rows * k)
            strides = {"src_stride": rows, "dst_stride": rows}
            self.op(f"copy_l12l0{side}", l0, src, m_step=rows, k_step=k // 32, **strides)
        self.event("MTE1", "M", 2)
        acc = self.buffer("second_acc", "l0c", "i32", up(m, 16) * up(n, 16))
        self.op("mmad", acc, "%second_a", "%second_b", m=m, k=k, n=n, c_matrix_init_val=True)
        self.event("M", "FIX", 1)
        self.op("set_l0c_copy_nz_para")
        sizes = {"n_size": n, "m_size": m, "dst_stride": n, "src_stride": up(m, 16)}
        self.op("copy_l0c", self.at("%out", self.block, m * n), acc, **sizes, enable_nz2nd=True)

    def _vector(self):
        plan, sub_block = self.plan, self.value("ascend.get_sub_block_id")
        form = "" if plan.result == "i4" else "_align"
        if plan.to_ub:
            image = self.arith("addi", self.arith("muli", self.block, 2), sub_block)
            out = self.at("%out", image, plan.image_size)
            self.op(f"copy_gm2ub{form}", "%ub", out, burst_len=self.image_bytes)
            self.op("sync_block_arrive", "MTE2", 0)
            self.op("sync_block_wait", "MTE3", 1)
            self.op(f"copy_ub2gm{form}", out, "%ub", burst_len=self.image_bytes)
            return
        self.op("sync_block_wait", "MTE3", 1)
        with self.region(f"scf.if {self.arith('cmpi eq,', sub_block, plan.sub_block)}"):
            out = self.at("%out", self.block, plan.image_size)
            self.op(f"copy_ub2gm{form}", out, "%ub", burst_len=self.image_bytes)
