"""The registers that the copy out of L0C reads."""

from dataclasses import replace

from ... import faults
from ...diagnostics import Problem
from ..instruction import Api, Instruction, Spelling, rule
from ..operands import flag, integer, real, u16
from ..quant import (
    OFFSET_RANGE,
    SCALE_MASK,
    coefficient_defect,
    config_fields,
    config_word,
    float_bits,
    float_from_bits,
    float_text,
)
from ..registers import Register


def coefficient_problem(name: str, bits: int) -> Problem | None:
    if defect := coefficient_defect(bits):
        return faults.BAD_SCALE(f"{name} is {defect}", "use zero or a normal float32")
    return None


def offset_problem(offset: int) -> Problem | None:
    if offset < 256:
        return None
    return faults.OFFSET_WRAPS(
        f"offset {offset} acts as {offset - 512}: the field is two's complement",
        "write the negative offset if it is meant, or keep the offset at most 255",
    )


def word_problem(word: int) -> Problem | None:
    scale_bits = config_fields(word)[0]
    if scale_bits == 0 and word & 0x1FFF:
        return faults.NUMBER_AS_WORD(
            f"the config word {word:#x} has a scale of zero: it looks like a number, not its bits",
            "pass the scale, offset and sign as three operands, or pack them with pack_config",
        )
    return coefficient_problem("the scale in the config word", scale_bits)


class SetPrequant(Instruction):
    """Set the scale, offset and sign that later copies apply in a scalar mode.

    Give either `scale`, with `offset` and `signed`, or the packed `config` word. The hardware cuts
    the scale to 10 mantissa bits. The offset is 9-bit two's complement.
    """

    sets = (Register.QUANT_PRE,)
    scale: float | None = real("multiplies the accumulator", default=None)
    offset: int = integer("uint16_t", *OFFSET_RANGE, "added to integer results", default=0)
    signed: bool = flag("8-bit results are int8, not uint8", default=True)
    config: int | None = integer("uint64_t", 0, 2**64 - 1, "the packed word", default=None)

    @property
    def is_packed(self) -> bool:
        # An operand that is not known yet is absent, so this holds for run-time words too.
        return vars(self).get("config", 0) is not None

    @property
    def word(self) -> int:
        if self.config is not None:
            return self.config
        scale_bits = 0 if self.scale is None else float_bits(self.scale)
        return config_word(scale_bits, self.offset, self.signed)

    @property
    def offset_used(self) -> int:
        word = self.word if self.is_packed else config_word(0, self.offset, 0)
        return config_fields(word)[1]

    @property
    def is_signed(self) -> bool:
        return bool(config_fields(self.word)[2] if self.is_packed else self.signed)

    def spelling(self, api: Api) -> Spelling:
        function = "asc_set_l0c_copy_prequant"
        if self.is_packed:
            return self.spelled(function, "config")
        if api is Api.PORTABLE:
            return self.packed(function, "prequant_word", "scale offset signed")
        return self.spelled(function, "scale offset signed")

    @rule
    def one_form(self) -> Problem | None:
        fields = [vars(self).get(name, "run-time") for name in ("scale", "offset", "signed")]
        if fields == [None, 0, True] if self.is_packed else fields[0] is not None:
            return None
        return faults.ILLEGAL_OPERANDS(
            "set_prequant takes a scale or a config word",
            "write either 'scale = ..., offset = ..., signed = ...' or 'config = ...'",
        )

    @rule
    def legal_scale(self) -> Problem | None:
        if self.is_packed:
            return word_problem(self.word)
        return None if self.scale is None else coefficient_problem("scale", float_bits(self.scale))

    @rule
    def offset_keeps_its_sign(self) -> Problem | None:
        return offset_problem(self.offset)

    @rule
    def scale_fits(self) -> Problem | None:
        if self.scale is None:
            return None
        bits = float_bits(self.scale)
        if bits & SCALE_MASK == bits or coefficient_defect(bits):
            return None
        return faults.SCALE_TRUNCATED(
            f"scale {float_text(self.scale)} acts as {float_from_bits(bits & SCALE_MASK)!r}",
            "give reference code the same value",
            note=faults.TEN_BITS,
        )


class SetL0cCopyNzPara(Instruction):
    """Set how many matrices an ND or DN copy moves. It is needed for one matrix too."""

    sets = (Register.LOOP3_PARA,)
    matrix_num: int = u16("matrices", default=1)
    src_nz_matrix_stride: int = u16("rows of 64 bytes, matrix to matrix in L0C", default=0)
    dst_matrix_stride: int = integer(
        "uint32_t", 0, 2**32 - 1, "elements of the result, matrix to matrix", default=0
    )

    def spelling(self, api: Api) -> Spelling | Problem:
        if api is Api.PORTABLE:
            return Spelling("asc_set_l0c2gm_nz2nd", tuple(self.operands.values()))
        return super().spelling(api)


class SetL0cCopyChannelPara(Instruction):
    """Set the step between the source rows of a DN copy. A plain transpose takes 1."""

    sets = (Register.CHANNEL_PARA,)
    src_nz_fractal_stride: int = u16("rows of 64 bytes, row to row in L0C", low=1, default=1)

    def spelling(self, api: Api) -> Spelling | Problem:
        if api is Api.PORTABLE:
            function = "asc_set_l0c2gm_channel_para"
            return self.packed(function, "channel_para_word", "src_nz_fractal_stride")
        return super().spelling(api)


class SetL0cCopyConfig(Instruction):
    """Point copies at their per-column tables in FB."""

    older_c_name = "asc_set_l0c2gm_config"
    sets = (Register.FPC,)
    relu_pre_addr: int = integer(
        "uint64_t", 0, 31, "the address in the ReLU area, divided by 64", default=0
    )
    quant_pre_addr: int = integer("uint64_t", 0, 31, "the address in FB, divided by 128", default=0)
    is_clean_unit_flag: bool = flag("also clear every unit flag", default=False)


class SetL0cCopyReluAlpha(Instruction):
    """Set what replaces the scale for negative accumulators under `SCALAR` ReLU."""

    sets = (Register.RELU_ALPHA,)
    alpha: float = real("the leaky slope times the scale")

    def spelling(self, api: Api) -> Spelling | Problem:
        if api is Api.TYPED:
            return super().spelling(api)
        bits = replace(self.operands["alpha"], c_type="uint64_t")
        bits.name = "alpha"
        return Spelling("asc_set_l0c2gm_relu_alpha", [bits])

    @rule
    def legal_alpha(self) -> Problem | None:
        return coefficient_problem("alpha", float_bits(self.alpha))
