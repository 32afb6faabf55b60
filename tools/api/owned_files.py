"""Updates generated files in a folder that may hold other files too."""

import hashlib
import os
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from ...dialect.diagnostics import CompileError, Kind, Location, Report, Severity, refuse
from ..frontends.files import CHECK_PATH, FILE_ERROR, read_bytes, write_files

FOREIGN_FILE = Kind(
    "foreign-file", Severity.ERROR, "A library would replace a file that it did not write."
)

_HEADING = "# The files that xdsl-ascend wrote. It replaces or removes only these, if unchanged.\n"
_ENTRY = re.compile(r"^([0-9a-f]{64})  (\w[\w.]*)$", re.MULTILINE | re.ASCII)
_MAX_RECORD_BYTES = 1 << 26


def update_folder(folder: Path, files: Mapping[str, bytes], record: str, report: Report) -> None:
    """Makes the folder hold `files`, in place of those that the last update wrote.

    The file `record` has the digest of each file that was written, as `sha256sum` prints it. A file
    that it does not vouch for is never changed. Nor is one that is up to date, to spare a rebuild.
    """
    try:
        _update(folder, files, record, report)
    except OSError as error:
        problem = FILE_ERROR(f"cannot write the library: {error.strerror}", CHECK_PATH)
        raise refuse(Location(str(error.filename or folder)), problem) from None


def _update(folder: Path, files: Mapping[str, bytes], record: str, report: Report) -> None:
    def report_foreign(name: str, reason: str) -> None:
        fix = "move or delete it, or write the library to another folder"
        problem = FOREIGN_FILE(f"the library would replace this file, which {reason}", fix)
        report.add(Location(str(folder / name)), problem)

    recorded = _read_record(folder / record)
    if recorded is None:
        report_foreign(record, "it did not write")
        raise CompileError(report)
    wanted = {name: hashlib.sha256(data).hexdigest() for name, data in files.items()}
    present = [name for name in wanted | recorded if os.path.lexists(folder / name)]
    found = {name: _digest(folder / name) for name in present}
    owned = {name for name in present if found[name] == recorded.get(name, "")}
    changed = [name for name in files if found.get(name) != wanted[name]]
    for name in changed:
        if name in found and name not in owned:
            report_foreign(name, "has been edited" if name in recorded else "it did not write")
    report.raise_if_failed()

    # A file of someone else's that has the right contents is used, and stays theirs.
    ours = {*changed, *recorded}
    entries = "".join(f"{wanted[name]}  {name}\n" for name in files if name in ours)
    contents = {name: files[name] for name in changed} | {record: (_HEADING + entries).encode()}
    missing = [each for each in (folder, *folder.parents) if not each.exists()]
    try:
        folder.mkdir(parents=True, exist_ok=True)
        write_files({folder / name: data for name, data in contents.items()})
    except BaseException:
        for each in missing:
            with suppress(OSError):
                each.rmdir()
        raise
    for name in owned - files.keys():
        (folder / name).unlink()


def _read_record(path: Path) -> dict[str, str] | None:
    """The digests by file name, or `None` if something else has the record's name."""
    if not os.path.lexists(path):
        return {}
    text = read_bytes(path, _MAX_RECORD_BYTES).decode("latin-1") if _is_plain(path) else ""
    if not text.startswith(_HEADING):
        return None
    return {name: digest for digest, name in _ENTRY.findall(text)}


def _digest(path: Path) -> str | None:
    if not _is_plain(path):
        return None
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _is_plain(path: Path) -> bool:
    return path.is_file() and not path.is_symlink()
