"""Runs a built program in a child process, and serves it until it ends."""

import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import IO

from ...dialect.diagnostics import Location, Report
from ...dialect.target.hardware import DEFAULT_SOC, Soc
from ..blas import one_blas_thread
from ..machine import Machine
from ..machine.inspection import Inspector
from ..progress import showing_progress, stage
from ..timing import Recording
from .acl import ACL_MISUSE, GM_BYTES, UNWRITTEN_COPY, Acl, Misuse
from .c_fixes import spell_fixes_in_c
from .channel import Channel
from .entry import Entry
from .launches import Launches
from .signals import CRASH, SignalHandler, killed_by
from .toolchain import TOOLCHAIN, build
from .traps import TRAPS
from .vector_functions import Issue, VectorFunctions


def run_program(
    source: Path,
    report: Report,
    *,
    more_sources: Sequence[Path] = (),
    options: Sequence[str] = (),
    arguments: Sequence[str] = (),
    cwd: Path | None = None,
    stdout: IO[bytes] | None = None,
    soc: Soc = DEFAULT_SOC,
    recordings: list[Recording] | None = None,
    portable: bool = False,
    inspector: Inspector | None = None,
    entry: Entry | None = None,
) -> int:
    """Builds and runs a `.asc` program, and gives its exit status.

    The status is not zero either if the program did not build. `options` are -D and -I words.
    `recordings` receives what a profile needs of each launch. With `portable`, the headers offer
    only what every CANN release from 9.1.0 has. An `entry` is called in place of `main`.
    """
    here = Location(str(source))
    with ExitStack() as stack:
        stack.enter_context(showing_progress())
        stack.enter_context(one_blas_thread())
        with stage("building"):
            program = build([source, *more_sources], options, report, entry, portable=portable)
        if program is None:
            return 1
        stack.callback(spell_fixes_in_c, report)
        gm = stack.enter_context(tempfile.TemporaryFile())
        incoming, childs_output = _pipe(stack)
        childs_input, answers = _pipe(stack)
        # A file in memory has no descriptor to give to the child.
        output = stack.enter_context(tempfile.TemporaryFile()) if stdout else None
        files = childs_output.fileno(), childs_input.fileno(), gm.fileno()
        sys.stdout.flush()
        try:
            # It may read the terminal, so it stays in our process group, and out of a workspace.
            # Its runtime has the system kill it if this process dies.
            child = subprocess.Popen(
                [source.stem, *arguments],
                executable=program.executable,
                cwd=cwd,
                stdout=output,
                pass_fds=files,
                env=os.environ | {"XDSL_ASCEND_CHANNEL": " ".join(map(str, (*files, GM_BYTES)))},
            )
        except OSError as error:
            fix = "set XDG_CACHE_HOME to a folder whose programs may run"
            report.add(here, TOOLCHAIN(f"cannot start the program: {error}", fix))
            return 1
        # If serving is interrupted, the child must not be left running.
        stack.callback(child.wait)
        stack.callback(child.kill)
        childs_output.close()
        childs_input.close()
        channel = Channel(incoming, answers.fileno())
        acl = Acl(gm.fileno(), report, soc)
        machine = Machine(report, soc, new_core=inspector.new_core if inspector else None)
        launches = Launches(
            acl, channel.decode, machine, report, soc, recordings, portable=portable
        )
        services: list[object] = [
            acl,
            launches,
            SignalHandler(program, here, acl, launches, report),
        ]
        if entry and program.kernel:
            entry.connect(acl, program.kernel)
            services.append(entry)

        def serve_function(service: object, issue: Issue, last: str) -> None:
            _serve(channel, [service, *services], issue, report, last)

        services.append(VectorFunctions(channel, launches, report, serve_function))
        _serve(channel, services, launches.issue, report)
        launches.end_launch()
        unfinished = launches.location if launches.core else None
        status = child.wait()
        for array, count in entry.collect() if entry and not report.failed else ():
            problem = UNWRITTEN_COPY(
                f"{count} of the {array.size} bytes of '{array.name}' were never written",
                f"check the shape and type of '{array.name}', and the number of blocks",
            )
            report.add(array.location, problem)
        if unfinished and (status == 0 or (entry and status > 0 and not report.failed)):
            message = "the program exits inside this kernel, so the rest of it is not checked"
            report.add(unfinished, CRASH(message, "leave a kernel with return"))
        if stdout and output:
            output.seek(0)
            stdout.write(output.read())
            stdout.flush()
    if status == -signal.SIGPIPE:  # Its output is ours, and the reader has gone.
        raise BrokenPipeError
    if status < 0:
        report.add(here, killed_by(-status))
    return status if status >= 0 else 128 - status


def _pipe(stack: ExitStack) -> tuple[IO[bytes], IO[bytes]]:
    reader, writer = os.pipe()
    return (
        stack.enter_context(os.fdopen(reader, "rb", buffering=1 << 16)),
        stack.enter_context(os.fdopen(writer, "wb")),
    )


def _serve(
    channel: Channel,
    services: Sequence[object],
    issue: Issue,
    report: Report,
    last: str | None = None,
) -> None:
    """Answers the program's requests until it ends, or until the request `last`, left to answer."""
    for is_instruction, at, body, addresses in channel.messages():
        if is_instruction:
            issue(at, body, addresses)
            continue
        request, values = channel.decode(body)
        if request == last:
            return
        answer = None
        if request in TRAPS:
            report.add(at, TRAPS[request](**values), repeats=True)
        else:
            handle = next(getattr(each, request) for each in services if hasattr(each, request))
            try:
                answer = handle(at, **values)
            except Misuse as misuse:
                reason, *rest = misuse.args
                report.add(at, ACL_MISUSE(f"the acl call fails: {reason}", *rest), repeats=True)
                answer = 0
        with suppress(BrokenPipeError):
            channel.answer(1 if answer is None else answer)
