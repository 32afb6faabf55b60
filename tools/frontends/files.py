"""Reading users' files up to a limit, and writing outputs whole or not at all."""

import os
import shutil
import signal
import sys
from collections.abc import Generator, Mapping
from contextlib import ExitStack, contextmanager
from io import BytesIO
from pathlib import Path

from ...dialect import faults
from ...dialect.diagnostics import Kind, Location, Problem, Severity, refuse
from ...interpreter.workspace import workspace

FILE_ERROR = Kind("file", Severity.ERROR, "A file cannot be read or written.")
CHECK_PATH = "check the path, its permissions, and the free space"

STANDARD_STREAM = Path("-")
_PIECE = 1 << 20
_FROM_PYTORCH = (
    'load the model in PyTorch and call torch.compile(model, backend="xdsl_ascend"), '
    "or export it to a .onnx file and give that (see docs/model.md)"
)
_FROM_WEIGHTS = (
    "compile each layer with xa.matmul (see docs/checkpoints.md), or give the model as a .onnx file"
)
_FIX_FOR_CHECKPOINT = {
    **dict.fromkeys((".pt", ".pth", ".pt2", ".ckpt"), _FROM_PYTORCH),
    **dict.fromkeys((".safetensors", ".gguf"), _FROM_WEIGHTS),
    **dict.fromkeys((".h5", ".keras", ".tflite"), "convert the model to a .onnx file"),
}


def name_of(path: Path) -> str:
    return "<stdin>" if path == STANDARD_STREAM else str(path)


def read_bytes(path: Path, limit: int) -> bytes:
    with (
        _explained(path, "read"),
        open(0 if path == STANDARD_STREAM else path, "rb", closefd=path != STANDARD_STREAM) as file,
    ):
        # A file tells its size; a pipe or a device has to be read, and may never end.
        size = os.fstat(file.fileno()).st_size
        data = BytesIO()
        while size <= limit and (piece := file.read(_PIECE)):
            data.write(piece)
            size = max(size, data.tell())
    if size > limit:
        problem = faults.LIMIT(f"the file is larger than {limit >> 20} MiB", "give a smaller one")
        raise refuse(Location(name_of(path)), _as_checkpoint(path) or problem)
    return data.getvalue()


def require_text(name: str, text: str) -> None:
    if "\0" in text:
        problem = FILE_ERROR("the file is binary or UTF-16", "give text, saved as UTF-8")
        raise refuse(Location(name), _as_checkpoint(Path(name)) or problem)


def _as_checkpoint(path: Path) -> Problem | None:
    """A saved model is binary, and often large, but its user needs to hear of the right route."""
    fix = _FIX_FOR_CHECKPOINT.get(suffix := path.suffix.lower())
    return FILE_ERROR(f"a {suffix} checkpoint cannot be read directly", fix) if fix else None


def write_files(contents: Mapping[Path, bytes]) -> None:
    """No file changes until all of them have been written beside their targets."""
    with ExitStack() as cleanup:
        folders: dict[Path, Path] = {}
        drafts: dict[Path, Path] = {}
        for path, data in contents.items():
            with _explained(path, "write"):
                if path == STANDARD_STREAM:
                    sys.stdout.buffer.write(data)
                elif path.exists() and not path.is_file():
                    path.write_bytes(data)  # A device or a pipe must not be replaced.
                else:
                    if (parent := _target(path).parent) not in folders:
                        folders[parent] = cleanup.enter_context(workspace(parent)).folder
                    (draft := folders[parent] / str(len(drafts))).write_bytes(data)
                    if path.exists():
                        shutil.copymode(path, draft)
                    drafts[path] = draft
        # An interrupt waits, so that it does not leave some files old and others new.
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, ())
        cleanup.callback(signal.pthread_sigmask, signal.SIG_SETMASK, mask)
        signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
        for path, draft in drafts.items():
            with _explained(path, "write"):
                draft.replace(_target(path))


def _target(path: Path) -> Path:
    """A link is written through. `Path.resolve` would raise a RuntimeError for a loop of them."""
    return Path(os.path.realpath(path))


@contextmanager
def _explained(path: Path, verb: str) -> Generator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        problem = FILE_ERROR(f"cannot {verb} the file: {error.strerror}", CHECK_PATH)
        raise refuse(Location(str(path)), problem) from None
