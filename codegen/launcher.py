"""The functions through which the host uses a kernel: their names and their parameters."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from xdsl.dialects import func
from xdsl.dialects.builtin import AnyFloat, ModuleOp

from ..dialect.interface import Origin
from ..dialect.kernel import EntryPoint, Parameter
from ..dialect.launcher import LauncherFunction, entry_points_of
from .names import Names
from .pointers import c_type_of, host_element

WORKSPACE, WORKSPACE_BYTES = "workspace", "workspace_bytes"


class HostParameter(NamedTuple):
    name: str
    c_type: str
    meaning: str


def declarations(parameters: Iterable[HostParameter]) -> list[str]:
    return [f"{each.c_type} {each.name}" for each in parameters]


class Launcher(NamedTuple):
    """The C function that runs an entry point. Its first parameter is the stream."""

    function: EntryPoint
    stem: str
    names: list[str]
    """The C++ name of each parameter of the entry point, host-only ones included."""
    sizes: dict[str, str]
    """The name in C++ of each dynamic size."""
    by_function: "dict[func.FuncOp, Launcher]"
    """Those of the whole file. A kernel that only a launcher runs has one for its names."""

    def launcher_of(self, kernel: EntryPoint) -> "Launcher":
        return self.by_function[kernel.function]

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
    def workspace_size(self) -> str:
        return f"workspace_size_{self.stem}"

    @property
    def layout(self) -> str:
        return f"lay_out_{self.stem}"

    @property
    def has_workspace(self) -> bool:
        return isinstance(self.function, LauncherFunction)

    @property
    def passed(self) -> list[Parameter]:
        return [each for each in self.function.parameters if each.is_on_device]

    @property
    def supplied(self) -> list[Parameter]:
        """The parameters that the preparer writes. Without any, there is no preparer."""
        return [each for each in self.passed if each.is_supplied]

    @property
    def factors(self) -> list[Parameter]:
        """The parameters that the preparer reads."""
        return [each for each in self.function.parameters_from(Origin.OWN) if each.is_factor]

    @property
    def size_parameters(self) -> list[HostParameter]:
        meaning = "a size in [0, 2^31); any other returns ACL_ERROR_INVALID_PARAM"
        return [HostParameter(each, "int64_t", meaning) for each in self.sizes.values()]

    @property
    def parameters(self) -> list[HostParameter]:
        workspace = [
            HostParameter(WORKSPACE, "void*", "device memory for the temporaries, of any contents"),
            HostParameter(WORKSPACE_BYTES, "int64_t", f"at least what {self.workspace_size} gives"),
        ]
        passed = map(self._parameter, self.passed)
        return [*passed, *self.size_parameters, *workspace * self.has_workspace]

    def name_of(self, parameter: Parameter) -> str:
        return self.names[parameter.position]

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


def launchers_of(module: ModuleOp, renamed: Mapping[str, str] | None = None) -> list[Launcher]:
    """One for each function that a user can run. `renamed` has stems, by the functions' names."""
    renamed = renamed or {}
    stems, entry_points = Names(renamed.values()), entry_points_of(module)
    launchers: dict[func.FuncOp, Launcher] = {}
    for each in (*entry_points, *(kernel for e in entry_points for kernel in e.kernels)):
        if each.function not in launchers:
            stem = renamed.get(each.name) or stems.fresh(each.name)
            workspace = [WORKSPACE, WORKSPACE_BYTES] * isinstance(each, LauncherFunction)
            names = Names(["stream", f"{stem}_kernel", *workspace])
            parameters = [names.fresh(parameter.name) for parameter in each.parameters]
            sizes = {size: names.fresh(size) for size in each.dynamic_sizes}
            launchers[each.function] = Launcher(each, stem, parameters, sizes, launchers)
    return [launchers[each.function] for each in entry_points]


def host_type(parameter: Parameter) -> str:
    if parameter.pointer:
        return f"{host_element(parameter.element)}*"
    is_float = isinstance(parameter.value.type, AnyFloat)
    return str(host_element(parameter.element)) if is_float else c_type_of(parameter.value.type)
