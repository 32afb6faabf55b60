"""The functions through which the host uses a kernel: their names and their parameters."""

from typing import NamedTuple

from xdsl.dialects.builtin import AnyFloat, ModuleOp

from ..dialect.interface import Origin
from ..dialect.kernel import KernelFunction, Parameter, kernels_of
from .names import Names
from .pointers import c_type_of, host_element


class HostParameter(NamedTuple):
    name: str
    c_type: str
    meaning: str


class Launcher(NamedTuple):
    """The function through which the host runs a kernel. Its first parameter is the stream."""

    kernel: KernelFunction
    stem: str
    names: list[str]
    """The C++ name of each parameter of the kernel, host-only ones included."""
    sizes: dict[str, str]
    """The name in C++ of each dynamic size."""

    @property
    def name(self) -> str:
        return f"launch_{self.stem}"

    @property
    def entry(self) -> str:
        return f"{self.stem}_kernel"

    @property
    def preparer(self) -> str:
        return f"prepare_{self.stem}"

    @property
    def loader(self) -> str:
        """The preparer in the form that takes the path of the data file."""
        return f"load_{self.stem}"

    @property
    def passed(self) -> list[Parameter]:
        return [each for each in self.kernel.parameters if each.is_on_device]

    @property
    def supplied(self) -> list[Parameter]:
        """The parameters that the preparer writes. Without any, there is no preparer."""
        return [each for each in self.passed if each.is_supplied]

    @property
    def factors(self) -> list[Parameter]:
        """The parameters that the preparer reads."""
        return [each for each in self.kernel.parameters_from(Origin.OWN) if each.is_factor]

    @property
    def parameters(self) -> list[HostParameter]:
        sizes = (
            HostParameter(
                each, "int64_t", "a size in [0, 2^31); any other returns ACL_ERROR_INVALID_PARAM"
            )
            for each in self.sizes.values()
        )
        return [*map(self._parameter, self.passed), *sizes]

    def name_of(self, parameter: Parameter) -> str:
        return self.names[parameter.value.index]

    def array_type(self, parameter: Parameter) -> str:
        shape = "".join(f"[{self.sizes.get(str(size), size)}]" for size in parameter.shape)
        strides = (
            f" with strides {list(parameter.strides)} in elements" if parameter.strides else ""
        )
        return f"{parameter.element}{shape}{strides}"

    def _parameter(self, parameter: Parameter) -> HostParameter:
        meaning = c_type = host_type(parameter)
        if parameter.pointer:
            uses = [("read", parameter.is_read), ("written", parameter.is_written)]
            use = " and ".join(word for word, applies in uses if applies) or "unused"
            packing = ", two to a byte" if parameter.element.bits == 4 else ""
            c_type = c_type if parameter.is_written else f"const {c_type}"
            meaning = f"{self.array_type(parameter)} in device memory{packing}; {use}"
        if parameter.is_supplied:
            meaning += f"; from {self.preparer}"
        elif parameter.origin is Origin.RESULT:
            meaning += "; a result"
        return HostParameter(self.name_of(parameter), c_type, meaning)


def launchers_of(module: ModuleOp) -> list[Launcher]:
    stems = Names()
    launchers: list[Launcher] = []
    for kernel in kernels_of(module):
        stem = stems.fresh(kernel.name)
        names = Names(["stream", f"{stem}_kernel"])
        parameters = [names.fresh(each.name) for each in kernel.parameters]
        sizes = {each: names.fresh(each) for each in kernel.dynamic_sizes}
        launchers.append(Launcher(kernel, stem, parameters, sizes))
    return launchers


def host_type(parameter: Parameter) -> str:
    if parameter.pointer:
        return f"{host_element(parameter.element)}*"
    is_float = isinstance(parameter.value.type, AnyFloat)
    return str(host_element(parameter.element)) if is_float else c_type_of(parameter.value.type)
