"""What `ascend-run` makes of profiles: the report, the trace and the picture."""

import sys
from argparse import Namespace
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ...dialect.diagnostics import Kind, Location, Severity, refuse
from ...dialect.kernel import EntryPoint, Origin
from ...interpreter.timing import LauncherProfile, Profile
from ...interpreter.timing.given import loaded_arrays
from ..api.binding import Binding
from ..frontends.files import STANDARD_STREAM, write_files
from .timeline import timeline_svg
from .trace import trace_json

NO_LAUNCH = Kind("no-launch", Severity.ERROR, "A program to profile launches no kernel.")


def sizes_in(kernel: EntryPoint, arguments: Sequence[object]) -> dict[str, Any]:
    """The dynamic sizes, the integers and the arrays of a run that affect its time."""
    binding = Binding(kernel, arguments)
    values = zip(kernel.parameters, binding.values, strict=True)
    integers = {each.name: value for each, value in values if isinstance(value, int)}
    loaded, own = (
        loaded_arrays(kernel),
        zip(kernel.parameters_from(Origin.OWN), arguments, strict=True),
    )
    return binding.sizes | integers | {each.name: e for each, e in own if each.value in loaded}


def show_profiles(
    profiles: Sequence[Profile | LauncherProfile],
    options: Namespace,
    results: Mapping[Path, bytes],
    schedule: object = None,
) -> None:
    """Serves --profile, --trace and --timeline. The picture is of the longest launch.

    The `results` are written with those files, so that all change or none does.
    """
    if not profiles:
        problem = NO_LAUNCH("the program launched no kernel", "launch one, or leave the option out")
        raise refuse(Location(str(options.file)), problem)
    files = dict(results)
    launches = [
        launch
        for each in profiles
        for launch in (each.launches if isinstance(each, LauncherProfile) else [each])
    ]
    if options.trace:
        files[options.trace] = trace_json(launches).encode()
    if options.timeline:
        longest = max(launches, key=lambda each: each.microseconds)
        files[options.timeline] = timeline_svg(longest).encode()
    write_files(files)
    if options.profile:
        is_taken = STANDARD_STREAM in files
        chosen = [f"  Schedule: {schedule}"] if schedule else []
        print(*profiles, *chosen, sep="\n", file=sys.stderr if is_taken else sys.stdout)
