"""Temporary folders and child processes that end with their owner, however that ends.

Each workspace has a keeper: a shell that waits on a pipe from this process, and leads the process
group of the workspace's children. The pipe closes even if this process is killed. So no signal
handler is needed, which a library must not install.
"""

import os
from collections.abc import Generator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from subprocess import DEVNULL, PIPE, CompletedProcess, Popen, TimeoutExpired

PREFIX = ".xdsl-ascend-"
"""How the name of each workspace's folder starts."""

# A child that is still ending can add a file during the first removal.
_KEEPER = """
trap '' HUP INT TERM
read -r _
kill -TERM 0
command -p rm -rf "$1" 2> /dev/null || command -p rm -rf "$1"
kill -KILL 0
"""
_SECONDS_TO_END = 3


class Workspace:
    def __init__(self, folder: Path, group: int, cleanup: ExitStack) -> None:
        self.folder, self._group, self._cleanup = folder, group, cleanup

    def start(
        self,
        command: Sequence[str],
        *,
        cwd: Path | None = None,
        variables: Mapping[str, str] | None = None,
        stdin: int = DEVNULL,
        stdout: int | None = DEVNULL,
        stderr: int | None = DEVNULL,
    ) -> Popen[bytes]:
        """Starts a child, whose own children and temporary files also end with the workspace."""
        child = Popen(
            command,
            cwd=cwd,
            env={**os.environ, "TMPDIR": str(self.folder), **(variables or {})},
            stdin=stdin,
            stdout=stdout,
            stderr=stderr,
            process_group=self._group,
        )
        self._cleanup.enter_context(child)
        self._cleanup.callback(_end, child)
        return child


@contextmanager
def workspace(parent: Path | None = None) -> Generator[Workspace]:
    """A new private folder in `parent`, or else in the system's folder for temporary files."""
    if parent is None:
        from tempfile import gettempdir  # Slow to load, and a compile does without.

        parent = Path(gettempdir())
    folder = parent.absolute() / f"{PREFIX}{os.urandom(8).hex()}"
    command = ["/bin/sh", "-c", _KEEPER, "xdsl-ascend", str(folder)]
    with ExitStack() as cleanup:
        keeper = Popen(command, stdin=PIPE, stdout=DEVNULL, process_group=0)
        # A line, because a fork of this process would hold the pipe open.
        cleanup.callback(keeper.communicate, b"\n")
        folder.mkdir(mode=0o700)
        yield Workspace(folder, keeper.pid, cleanup)


def run_tool(
    command: Sequence[str],
    text: bytes = b"",
    *,
    cwd: Path | None = None,
    variables: Mapping[str, str] | None = None,
    stdout: int | None = PIPE,
    stderr: int | None = PIPE,
    timeout: float | None = None,
) -> CompletedProcess[bytes]:
    """Runs a command in a workspace of its own, with `text` as its input."""
    with workspace() as own:
        child = own.start(
            command, cwd=cwd, variables=variables, stdin=PIPE, stdout=stdout, stderr=stderr
        )
        output, errors = child.communicate(text, timeout)
    return CompletedProcess(command, child.returncode, output or b"", errors or b"")


def _end(child: Popen[bytes]) -> None:
    """The child may have workspaces of its own, so it gets time to close them."""
    child.terminate()
    with suppress(TimeoutExpired):
        child.wait(_SECONDS_TO_END)
    child.kill()
    child.wait()
