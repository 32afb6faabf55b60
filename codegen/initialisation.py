"""What the caller has to put in a function's outputs before a launch."""

from ..dialect.analysis.atomics import added_to
from ..dialect.interface import PARTLY_WRITTEN, attributes_of
from .launcher import Launcher


def initialisation_advice(launcher: Launcher) -> list[str]:
    """A sentence for each output whose earlier contents show in the result."""
    function, advice = launcher.function, list[str]()
    added = {value for kernel in function.kernels for value in added_to(kernel)}
    for parameter in launcher.passed:
        name = launcher.name_of(parameter)
        writers = [
            inner.value
            for launch in function.launches
            for inner, source in zip(launch.kernel.parameters, launch.arguments, strict=True)
            if source is parameter and inner.is_written
        ] or [parameter.value]
        if writers[0] in added:
            advice.append(
                f"Zero '{name}' before each launch, or fill it with the values to add to: "
                "the kernel adds to it atomically."
            )
        elif all(PARTLY_WRITTEN in attributes_of(each) for each in writers):
            advice.append(
                f"Initialise '{name}' if you read all of it: the kernel may write only a part."
            )
    return advice
