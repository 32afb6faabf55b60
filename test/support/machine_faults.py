"""Faulty twins of the kernels in `machine_kernels`: an edit, and all that must be reported."""

from typing import NamedTuple

import machine_kernels as sound


class Expected(NamedTuple):
    kind: str
    label: str
    words: str
    """Phrases of the message, its own note or the fix, with ` ... ` between them."""
    note: str | None = None


class Fault(NamedTuple):
    twin: sound.Sound
    edits: tuple
    expected: tuple[Expected, ...]

    @property
    def text(self):
        """The faulty IR. Its lines are numbered as those of its twin."""
        lines = self.twin.text.split("\n")
        for label, edit in self.edits:
            at = self.line(label) - 1
            lines[at] = edit(lines[at])
        return sound.expand("\n".join(lines))

    def line(self, label):
        lines = enumerate(self.twin.text.split("\n"), 1)
        (number,) = (number for number, line in lines if line.endswith(f"// {label}"))
        return number


def change(labels, old, new):
    def edit(line):
        assert old in line
        return line.replace(old, new, 1)

    return [(label, edit) for label in labels.split()]


def drop(labels):
    return [(label, lambda _: "") for label in labels.split()]


def before(label, ops):
    return [(label, lambda line: f"{ops} {line}")]


def swap(first, second, twin):
    lines = {line.rpartition("// ")[2]: line for line in twin.text.split("\n")}
    return [(first, lambda _: lines[second]), (second, lambda _: lines[first])]


def only_if(label, comparison):
    condition = f"%only = arith.cmpi {comparison} : index"
    return [(label, lambda line: f"{condition} scf.if %only {{ {line.partition('//')[0]} }}")]


def fault(twin, edits, *expected):
    return Fault(twin, tuple(edits), tuple(Expected(*each) for each in expected))


def races(words, *pairs):
    return [("race", later, words, earlier) for later, earlier in pairs]


_A_AND_B = ("move_a", "load_a"), ("move_b", "load_b")
_REFILL = ("load_a", "move_a"), ("load_b", "move_b")

# fmt: off
FAULTS = {
    # Races between pipes.
    "no_event_after_the_load": fault(
        sound.ONE_TILE, drop("loaded"), *races("_l1' in L1 ... from MTE2 to MTE1", *_A_AND_B)),
    "no_event_before_the_multiply": fault(
        sound.ONE_TILE, drop("moved"),
        *races("mmad reads ... from MTE1 to M", ("mmad", "move_a"), ("mmad", "move_b"))),
    "no_event_before_the_copy_out": fault(
        sound.ONE_TILE, drop("summed"),
        ("race", "store", "copy_l0c reads 'acc' in L0C ... mmad ... from M to FIX", "mmad")),
    "event_in_the_wrong_direction": fault(
        sound.ONE_TILE, change("summed", "M, FIX", "FIX, M"),
        ("race", "store", "from M to FIX", "mmad")),
    "pipe_barrier_for_an_event": fault(
        sound.ONE_TILE, change("summed", "order M, FIX, 0", "ascend.sync_pipe M"),
        ("race", "store", "from M to FIX", "mmad")),
    "l1_refilled_while_read": fault(
        sound.K_LOOP, drop("l1_prime l1_wait l1_free l1_drain"),
        *races("_l1' in L1 ... from MTE1 to MTE2", *_REFILL),
        ("race", "load_a", "sync_pipe(MTE2)", "load_a"),
        ("race", "load_b", "sync_pipe(MTE2)", "load_b"),
        ("unconfirmed", "loaded", "may be set again", "loaded")),
    "l0_refilled_while_read": fault(
        sound.K_LOOP, drop("l0_prime l0_wait l0_free l0_drain"),
        *races("_l0' in L0 ... from M to MTE1", ("move_a", "mmad"), ("move_b", "mmad")),
        ("unconfirmed", "moved", "may be set again", "moved")),
    "only_forward_events": fault(
        sound.K_LOOP, drop("l1_prime l1_wait l1_free l1_drain l0_prime l0_wait l0_free l0_drain"),
        *races("_l1' in L1 ... from MTE1 to MTE2", *_REFILL),
        *races("_l0' in L0 ... from M to MTE1", ("move_a", "mmad"), ("move_b", "mmad")),
        *races("sync_pipe(MTE2)", ("load_a", "load_a"), ("load_b", "load_b")),
        *races("sync_pipe(MTE1)", ("move_a", "move_a"), ("move_b", "move_b")),
        ("unconfirmed", "loaded", "may be set again", "loaded"),
        ("unconfirmed", "moved", "may be set again", "moved")),
    "address_reused_without_an_event": fault(
        sound.REUSED_ADDRESS, drop("stored"),
        ("race", "mmad_other", "'other' in L0C ... from FIX to M", "store"),
        ("unconfirmed", "mmad_other", "sync_pipe(M)", "mmad")),
    "table_moved_after_an_event_for_mte1": fault(
        sound.PER_COLUMN, change("words_loaded", "FIX, 0", "MTE1, 1"),
        ("race", "move_words", "'words_l1' ... from MTE2 to FIX", "load_words")),
    "vector_core_without_its_event": fault(
        sound.VECTOR, drop("loaded"), ("race", "store", "'row' in UB ... MTE2 to MTE3", "load")),

    # Races within a pipe.
    "two_copies_to_one_place": fault(
        sound.PER_COLUMN, change("store_next", "[512]", "[511]"),
        ("race", "store_next", "'out' in GM ... sync_pipe(FIX)", "store")),
    "small_tile_without_a_barrier": fault(
        sound.TWO_ACCUMULATORS, drop("barrier"),
        *races("sync_pipe(M)", ("mmad", "mmad"), ("mmad_other", "mmad_other"))),
    "table_used_without_a_barrier": fault(
        sound.PER_COLUMN, drop("words_moved"),
        *races("FB ... sync_pipe(FIX)", ("store", "move_words"), ("store_next", "move_words"))),
    "table_refilled_while_live": fault(
        sound.PER_COLUMN,
        before("store_next", "ascend.copy_l12fb %table, %words_l1, len_burst = 4"),
        ("unconfirmed", "store_next", "copy_l12fb writes 'table'", "store"),
        ("race", "store_next", "copy_l0c reads FB", "store_next")),
    "accumulators_at_one_address": fault(
        sound.TWO_ACCUMULATORS, change("acc other", "l0c", "l0c {ascend.address = 0}"),
        ("unconfirmed", "mmad_other", "'other' in L0C", "mmad"),
        ("race", "mmad_other", "'other' in L0C", "mmad"),
        ("overlap", "mmad", "reads 'acc' ... last written as 'other'", "mmad_other"),
        ("overlap", "mmad_other", "reads 'other' ... last written as 'acc'", "mmad"),
        ("overlap", "store", "reads 'acc' ... last written as 'other'", "mmad_other")),

    # Races between cores.
    "blocks_share_an_element": fault(
        sound.BLOCKS, change("tile", "512", "511"),
        ("race", "store", "'out' in GM ... in another block", "store")),
    "blocks_add_without_atomics": fault(
        sound.ATOMIC, drop("atomic_on"), ("race", "store", "in another block", "store")),
    "ub_read_without_a_flag": fault(
        sound.BLOCK_FLAG, drop("arrive wait"),
        ("race", "store", "'rows' in UB ... the cube core ... on FIX, and wait on MTE3", "send")),
    "arrive_on_the_wrong_pipe": fault(
        sound.BLOCK_FLAG, change("arrive", "FIX", "M"), ("race", "store", "flag on FIX", "send")),
    "wait_on_the_wrong_pipe": fault(
        sound.INTRA_FLAG, change("wait", "MTE3", "V"), ("race", "store", "wait on MTE3", "send")),
    "vector_cores_share_an_element": fault(
        sound.BLOCK_FLAG, change("half", "256", "255"),
        ("race", "store", "'out' in GM ... the other AIV", "store")),
    "vector_cores_without_their_barrier": fault(
        sound.SUBBLOCK_FLAG, drop("arrive wait"),
        *races("'work' ... the other AIV", ("share", "fetch"), ("fetch", "share"))),
    "barrier_of_one_block_for_all": fault(
        sound.INTER_FLAG, change("arrive wait", "inter", "subblock"),
        *races("'work' ... in another block", ("share", "fetch"), ("fetch", "share"))),

    # Events.
    "loop_not_primed": fault(
        sound.K_LOOP, drop("l1_prime l1_drain"), ("hang", "l1_wait", "MTE1 to MTE2, id 0")),
    "loop_not_primed_but_drained": fault(
        sound.K_LOOP, drop("l1_prime"), ("hang", "l1_wait", "notify once before the loop")),
    "loop_not_drained": fault(
        sound.K_LOOP, drop("l1_drain"), ("left-set", "l1_free", "MTE1 to MTE2, id 0")),
    "loop_never_frees": fault(
        sound.K_LOOP, drop("l1_free"), ("hang", "l1_wait", "MTE1 to MTE2, id 0")),
    "wait_for_another_id": fault(
        sound.K_LOOP, change("l0_drain", "0", "1"), ("hang", "l0_drain", "M to MTE1, id 1")),
    "notified_twice": fault(
        sound.K_LOOP, before("l0_prime", "ascend.sync_notify MTE1, MTE2, 0"),
        ("event-misuse", "l0_prime", "notified again before its wait", "l1_prime")),
    "notified_twice_and_awaited_twice": fault(
        sound.ONE_TILE,
        before("summed", "ascend.sync_notify M, FIX, 0")
        + before("scale", "ascend.sync_wait M, FIX, 0"),
        ("event-misuse", "summed", "notified again before its wait", "summed")),
    "two_loops_not_primed": fault(
        sound.K_LOOP, drop("l1_prime l0_prime"),
        ("hang", "l1_wait", "MTE1 to MTE2, id 0"), ("hang", "l0_wait", "M to MTE1, id 0")),
    "wait_before_its_notify": fault(
        sound.ONE_TILE,
        change("summed", "order M, FIX, 0", "ascend.sync_wait M, FIX, 0")
        + before("scale", "ascend.sync_notify M, FIX, 0"),
        ("unconfirmed", "summed", "comes before its notify", "scale")),
    "ninth_event_id": fault(
        sound.ONE_TILE, change("summed", "0", "8"), ("out-of-range", "summed", "[0, 7] ... 8")),
    "pair_that_the_chip_lacks": fault(
        sound.ONE_TILE, before("scale", "order M, MTE2, 0"),
        ("pipe-pair", "scale", "no event from M to MTE2 ... through MTE1")),
    "barrier_on_a_pipe_that_the_core_lacks": fault(
        sound.ONE_TILE, change("end", "ALL", "V"), ("pipe-pair", "end", "cannot use PIPE_V")),

    # Locks.
    "lock_that_does_not_block": fault(
        sound.LOCKS, change("store_lock store_unlock", "2", "2, mode = NON_BLOCK"),
        ("race", "store", "'acc' in L0C", "mmad")),
    "lock_of_another_id": fault(
        sound.LOCKS, change("store_lock store_unlock", "2", "3"),
        ("race", "store", "'acc' in L0C", "mmad")),
    "lock_left_held": fault(
        sound.LOCKS, drop("store_unlock"), ("left-set", "store_lock", "mutex 2 is still locked")),
    "unlock_without_a_lock": fault(
        sound.LOCKS, before("end", "ascend.unlock FIX, 5"),
        ("lock-misuse", "end", "mutex 5 ... not locked")),
    "nested_lock": fault(
        sound.LOCKS, before("store", "ascend.lock FIX, 2"),
        ("lock-misuse", "store", "locked again", "store_lock")),
    "unlock_in_another_mode": fault(
        sound.LOCKS, change("store_unlock", "2", "2, mode = NON_BLOCK"),
        ("lock-misuse", "store_unlock", "pipe and mode of its lock", "store_lock")),
    "unlock_on_another_pipe": fault(
        sound.LOCKS, change("store_unlock", "FIX", "M"),
        ("lock-misuse", "store_unlock", "pipe and mode of its lock", "store_lock")),

    # The unit flag.
    "unit_flag_never_set": fault(
        sound.UNIT_FLAG, change("mmad_next", "UPDATE", "KEEP"),
        ("hang", "store_next", "give the last mmad ENABLE_UPDATE")),
    "unit_flag_set_too_soon": fault(
        sound.UNIT_FLAG, change("mmad", "KEEP", "UPDATE"),
        ("unconfirmed", "mmad_last", "only a later copy clears", "store"),
        ("unconfirmed", "mmad_next", "only a later copy clears", "store_next"),
        ("left-set", "mmad_next", "unit flags")),
    "unit_flag_cleared_too_late": fault(
        sound.UNIT_FLAG, change("store", "UPDATE", "KEEP"),
        ("unconfirmed", "mmad_next", "only a later copy clears", "store_next"),
        ("left-set", "mmad_next", "unit flags")),
    "unit_flag_not_cleared": fault(
        sound.UNIT_FLAG, change("store store_next", "UPDATE", "KEEP"),
        ("hang", "mmad_next", "mmad waits")),
    "unit_flag_copy_before_its_multiply": fault(
        sound.UNIT_FLAG, swap("mmad_last", "store", sound.UNIT_FLAG),
        ("unconfirmed", "mmad_last", "only a later mmad sets", "store")),
    "copy_without_the_unit_flag_orders_nothing": fault(
        sound.UNIT_FLAG_ORDERS_EARLIER_WORK, change("keep", "ENABLE_KEEP", "DISABLE"),
        ("race", "keep", "'acc' in L0C", "mmad"),
        *races("'a_l1' in L1", ("keep", "load_a"), ("keep", "move_a"))),
    "unit_flag_left_set": fault(
        sound.UNIT_FLAG, change("store_next", "n_size = 32", "n_size = 16"),
        ("left-set", "mmad_next", "unit flags")),
    "unit_flag_on_one_side": fault(
        sound.UNIT_FLAG, change("store_next", "ENABLE_UPDATE", "DISABLE"),
        ("race", "store_next", "'acc'", "mmad_next"), ("left-set", "mmad_next", "unit flags")),
    "unit_flag_is_no_barrier": fault(
        sound.UNIT_FLAG, drop("barrier"), ("race", "mmad_last", "sync_pipe(M)", "mmad")),
    "unit_flag_does_not_guard_l0a": fault(
        sound.UNIT_FLAG,
        before("end", "order FIX, MTE1, 0 ascend.copy_l12l0a %a_l0, %a_l1, "
               "m_step = 1, k_step = 1, src_stride = 1, dst_stride = 1"),
        ("race", "end", "'a_l0' ... from M to MTE1", "mmad_next")),
    "rejected_call_causes_no_hang": fault(
        sound.UNIT_FLAG, change("mmad_last", "k = 64", "k = 4096"),
        ("out-of-range", "mmad_last", "4096")),

    # Cross-core flags.
    "block_flag_never_sent": fault(
        sound.BLOCK_FLAG, drop("arrive"), ("hang", "wait", "block flag 0")),
    "block_flag_taken_by_one_core": fault(
        sound.BLOCK_FLAG, only_if("wait", "eq, %id, %c0") + drop("store"),
        ("left-set", "arrive", "block flag 0")),
    "block_flag_sent_by_one_core": fault(
        sound.BOTH_WAYS, only_if("arrive", "eq, %id, %c0"), ("hang", "cube_wait", "block flag 0")),
    "intra_flag_for_one_core": fault(
        sound.INTRA_FLAG, drop("arrive_second"), ("hang", "wait", "intra flag 0")),
    "subblock_barrier_missed": fault(
        sound.SUBBLOCK_FLAG, only_if("arrive", "eq, %id, %c0"), ("hang", "wait", "subblock flag")),
    "inter_barrier_missed": fault(
        sound.INTER_FLAG, only_if("arrive", "eq, %block, %c0"), ("hang", "wait", "inter flag 0")),
    "cores_wait_for_each_other": fault(
        sound.BOTH_WAYS, drop("arrive") + before("store", "ascend.sync_block_arrive MTE3, 0"),
        ("hang", "cube_wait", "block flag 0")),
    "flag_counts_past_15": fault(
        sound.BOTH_WAYS, drop("send send_second cube_arrive share wait store"),
        ("flag-misuse", "arrive", "past 15")),
    "one_id_for_two_kinds_of_flag": fault(
        sound.BLOCK_FLAG,
        before("store", "ascend.sync_subblock_arrive MTE3, 0 ascend.sync_subblock_wait MTE3, 0"),
        ("flag-misuse", "store", "subblock flag and as a block flag", "arrive")),
    "flag_in_a_cube_kernel": fault(
        sound.ONE_TILE, before("end", "ascend.sync_inter_arrive FIX, 0"),
        ("wrong-core", "end", "__cube__ kernel")),

    # Registers.
    "scale_never_set": fault(
        sound.ONE_TILE, drop("scale"), ("unset-register", "store", "the scale ... set_prequant")),
    "scale_set_in_one_arm": fault(
        sound.TWO_SCALES, only_if("scale", "ne, %row, %c0"),
        ("unset-register", "store", "on every path")),
    "load_geometry_never_set": fault(
        sound.ONE_TILE, drop("a_geometry"), ("unset-register", "load_a", "set_gm2l1_nz_para")),
    "nd_geometry_never_set": fault(
        sound.ONE_TILE, drop("nd_geometry"), ("unset-register", "store", "set_l0c_copy_nz_para")),
    "tables_never_named": fault(
        sound.PER_COLUMN, drop("tables store_next"),
        ("unset-register", "store", "set_l0c_copy_config")),
    "scale_is_not_inherited_by_a_block": fault(
        sound.BLOCKS,
        change("store", "enable", "quant_pre_mode = DEQF16, enable")
        + change("launch", "i32", "f16")
        + before("tile", "%first = arith.cmpi eq, %block, %c0 : index "
                 "scf.if %first { ascend.set_prequant scale = 1.0 }"),
        ("unset-register", "store", "the scale")),
    "no_init": fault(sound.ONE_TILE, drop("init"), ("no-init", "store", "call init")),
    "atomic_left_on": fault(
        sound.ATOMIC, drop("atomic_off"), ("mode-left-on", "atomic_on", "the atomic mode")),

    # Operands.
    "number_for_the_word": fault(
        sound.ONE_TILE,
        change("scale", "scale = 0.5", "config = 2") + change("launch", "32xi8>)", "32xui8>)"),
        ("number-as-word", "scale", "0x2 ... looks like a number")),
    "mode_for_another_type": fault(
        sound.ONE_TILE, change("store", "REQ8", "DEQF16"),
        ("mode-type", "store", "DEQF16 ... use VREQ8 or REQ8")),
    "sign_bit_for_another_type": fault(
        sound.ONE_TILE, change("scale", "0.5", "0.5, signed = false"),
        ("sign-bit", "store", "asks for uint8_t")),
    "sign_bit_in_a_table": fault(
        sound.PER_COLUMN, change("launch", "32x32xi8", "32x32xui8") + drop("store_next"),
        ("sign-bit", "store", "asks for int8_t")),
    "atomic_add_of_another_type": fault(
        sound.ATOMIC, change("atomic_on", "int32", "float"), ("mode-type", "store", "for float")),
    "k_of_4096": fault(
        sound.DEEP, change("a_l0 b_l0", "2048", "4096") + change("mmad0", "2048", "4096"),
        ("out-of-range", "mmad0", "4095 ... 4096")),
    "rejected_setting_is_not_used": fault(
        sound.ONE_TILE, change("a_geometry", "16", "-16"), ("out-of-range", "a_geometry", "-16")),
    "rejected_table_address_is_not_used": fault(
        sound.PER_COLUMN, change("tables", "config", "config quant_pre_addr = 32"),
        ("out-of-range", "tables", "32")),
    "misaligned_tile": fault(
        sound.ONE_TILE, change("mmad store", "%acc", "%acc[16]"),
        ("misaligned", "mmad", "byte 64 of L0C ... 1024")),
    "int4_offset_inside_a_byte": fault(
        sound.INT4_VIEW, change("pack", "%view,", "%view[1],"),
        ("misaligned", "pack", "dst points into the middle of a byte")),
    "int4_view_inside_a_byte": fault(
        sound.INT4_VIEW, change("start", "%c2", "%c1"),
        ("misaligned", "view", "the subview points into the middle of a byte")),
    "odd_offset_into_an_odd_int4_view": fault(
        sound.INT4_VIEW, change("start", "%c2", "%c1") + change("pack", "%view,", "%view[1],"),
        ("misaligned", "view", "middle of a byte"), ("misaligned", "pack", "middle of a byte")),
    "too_many_blocks": fault(
        sound.BLOCK_FLAG, change("launch", "blocks = 1", "blocks = 33"),
        ("out-of-range", "launch", "1 to 32 blocks")),

    # Bounds.
    "read_past_gm": fault(
        sound.ONE_TILE, change("load_a", "%a,", "%a[1],"),
        ("out-of-bounds", "load_a", "reads bytes 1 to 1024 of 'a' in GM, which has 1024")),
    "read_before_gm": fault(
        sound.ONE_TILE, change("load_a", "%a,", "%a[-1],"), ("out-of-bounds", "load_a", "-1 to")),
    "last_block_writes_past_gm": fault(
        sound.BLOCKS, change("launch", "blocks = 3", "blocks = 4"),
        ("out-of-bounds", "store", "writes bytes 6144 to 8191 of 'out'")),
    "array_too_small": fault(
        sound.ONE_TILE, change("a_l0", "16x64", "16x32"),
        ("out-of-bounds", "move_a", "'a_l0' in L0A, which has 512"),
        ("out-of-bounds", "mmad", "'a_l0' in L0A, which has 512")),
    "array_past_its_memory": fault(
        sound.ONE_TILE, change("b_l0", "l0b", "l0b {ascend.address = 64512}") + drop("mmad"),
        ("capacity", "b_l0", "need 66560 bytes of 65536"),
        ("out-of-bounds", "move_b", "'b_l0' in L0B, which has 1024")),
    "all_of_b_in_l0b": fault(
        sound.FULL_L0B,
        change("a_l0 b_l0", "x64xf16", "x128xf16")
        + change("move_a0 move_b0", "k_step = 4", "k_step = 8")
        + change("mmad0", "k = 64", "k = 128") + drop("move_a1 move_b1 mmad1"),
        ("capacity", "b_l0", "L0B need 131072 bytes of 65536 ... 'b_l0'"),
        ("out-of-bounds", "move_b0", "'b_l0' in L0B"), ("out-of-bounds", "mmad0", "'b_l0' in L0B")),
    "array_sized_without_its_padding": fault(
        sound.K_TAIL, change("a_l1", "64x208", "64x200"),
        ("out-of-bounds", "load_a", "'a_l1' in L1, which has 25600"),
        ("race", "load_b", "writes 'b_l1' in L1", "load_a"),
        ("out-of-bounds", "move_a1", "'a_l1' in L1, which has 25600")),
    "slice_offset_for_16_bit_blocks": fault(
        sound.INT8_SLICES, change("move_b1", "position = 4", "position = 8"),
        ("out-of-bounds", "move_b1", "'b_l1' in L1")),

    # Bytes that nothing wrote.
    "sum_never_started": fault(
        sound.ONE_TILE, change("mmad", "true", "false"), ("unwritten", "store", "'out'", "mmad")),
    "ragged_sum_never_started": fault(
        sound.RAGGED, change("mmad0", "true", "false"), ("unwritten", "store", "'out'", "mmad0")),
    "operand_never_loaded": fault(
        sound.ONE_TILE, drop("load_b"), ("unwritten", "store", "nothing wrote", "move_b")),
    "table_half_loaded": fault(
        sound.PER_COLUMN, change("load_words", "8", "4") + drop("store_next"),
        ("unwritten", "store", "nothing wrote", "move_words")),
    "bias_never_loaded": fault(
        sound.ONE_TILE, change("mmad", "init_val", "source"),
        ("unwritten", "store", "nothing wrote", "mmad")),
    "tail_never_loaded": fault(
        sound.K_TAIL, change("load_a", "d_value = 200", "d_value = 192"),
        ("unwritten", "store", "nothing wrote", "move_a1")),
    "float_k_rounded_up_over_zeros": fault(
        sound.FLOAT_K_EXACT, change("mmad", "k = 40", "k = 48"),
        ("unwritten", "store", "nothing wrote", "move_b")),
    "int8_k_rounded_up_over_data": fault(
        sound.INT8_K_ROUNDED_UP, change("load_b", "n_value = 40", "n_value = 39"),
        ("unwritten", "store", "nothing wrote", "move_b")),
    "int8_k_rounded_up_over_nothing": fault(
        sound.INT8_K_ROUNDED_UP, change("load_a load_b", "_value = 40", "_value = 32"),
        ("unwritten", "store", "nothing wrote", "move_b")),
    "padding_row_copied_out": fault(
        sound.RAGGED, change("mmad0 mmad1", "n = 21", "n = 20"),
        ("unwritten", "store", "padding counts as unwritten", "mmad1")),
    "ub_filler_copied_out": fault(
        sound.VECTOR, change("load", "64", "63"), ("unwritten", "store", "'out'", "load")),

    # Layouts.
    "pitch_of_the_allocation": fault(
        sound.ONE_TILE, change("store", "src_stride = 16", "src_stride = 64"),
        ("pitch", "store", "pitch of 64 rows in 'acc' ... written with 16", "mmad")),
    "multiply_of_fewer_rows_than_loaded": fault(
        sound.K_LOOP,
        change("mmad", "m = 64", "m = 48") + change("store", "m_size = 64", "m_size = 48")
        + change("store", "src_stride = 64", "src_stride = 48"),
        ("pitch", "mmad", "pitch of 48 rows in 'a_l0' ... written with 64", "move_a")),
    "l1_read_at_another_pitch": fault(
        sound.K_LOOP, change("move_a", "src_stride = 4", "src_stride = 3"),
        ("pitch", "move_a", "pitch of 48 rows in 'a_l1' ... written with 64", "load_a")),
    "gemv_of_blocks": fault(
        sound.ONE_ROW, change("mmad0", "m = 1", "disable_gemv = false, m = 1"),
        ("gemv-layout", "mmad0", "as a plain row, but it was loaded as Nz", "move_a0")),
    "blocks_of_a_plain_row": fault(
        sound.GEMV, change("mmad", "gemv = false", "gemv = true"),
        ("gemv-layout", "mmad", "as Nz, but it was loaded as a plain row", "move_a")),

    # The wrong kind of core.
    "cube_call_in_a_vector_kernel": fault(
        sound.VECTOR, before("store", "ascend.set_prequant scale = 2.0"),
        ("wrong-core", "store", "set_prequant does nothing on a vector core")),
    "cube_call_in_a_vector_branch": fault(
        sound.BLOCK_FLAG, before("store", "ascend.set_prequant scale = 2.0"),
        ("wrong-core", "store", "set_prequant does nothing on a vector core")),
    "cube_wait_in_a_vector_branch": fault(
        sound.BLOCK_FLAG, before("store", "ascend.sync_wait M, FIX, 1"),
        ("pipe-pair", "store", "a vector core has no event from M to FIX")),
}
# fmt: on
