"""The cache of built files: damage, unusable folders, concurrent builds and unused entries."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest

from xdsl_ascend.dialect.diagnostics import Report
from xdsl_ascend.interpreter.build_cache import cache_folder, cached
from xdsl_ascend.interpreter.host import run_program
from xdsl_ascend.interpreter.workspace import PREFIX

DAMAGE = {
    "deleted": lambda path: path.unlink(),
    "empty": lambda path: path.write_bytes(b""),
    "truncated": lambda path: path.write_bytes(path.read_bytes()[:-1]),
    "changed": lambda path: path.write_bytes(b"?" + path.read_bytes()[1:]),
    "not executable": lambda path: path.chmod(0o600),
    "another entry": lambda path: entry(b"other").replace(path),
    "a folder": lambda path: (path.unlink(), (path / "inner").mkdir(parents=True)),
    "a broken link": lambda path: (path.unlink(), path.symlink_to("nowhere")),
}


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "missing/cache"))


def entry(key=b"key"):
    return cached(cache_folder(), key, ".o", lambda path: path.write_bytes(key))


def test_a_sound_entry_is_not_built_again():
    assert entry() == cached(cache_folder(), b"key", ".o", pytest.fail)


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_entry_is_built_again(damage):
    sound = (path := entry()).read_bytes()
    DAMAGE[damage](path)
    assert entry().read_bytes() == sound and os.access(path, os.X_OK)
    assert [*path.parent.iterdir()] == [path]


def test_a_program_runs_after_damage_to_all_that_it_is_built_from(tmp_path):
    (source := tmp_path / "main.asc").write_text("int main() { return 5; }\n")
    assert run_program(source, report := Report()) == 5
    for path in cache_folder().iterdir():
        os.truncate(path, path.stat().st_size // 2)
    assert (run_program(source, report), str(report)) == (5, "")


def test_two_builds_of_one_entry_at_once():
    both = Barrier(2)

    def make(path):
        path.write_bytes(b"key")
        both.wait()

    with ThreadPoolExecutor(2) as pool:
        paths = {*pool.map(lambda _: cached(cache_folder(), b"key", "", make), range(2))}
    assert paths == {*cache_folder().iterdir()} == {cached(cache_folder(), b"key", "", pytest.fail)}


@pytest.mark.parametrize(
    "read_only",
    [
        "os.access = lambda *_: False",
        "os.mkdir = lambda path, mode, real=os.mkdir: refuse() if 'missing' in str(path) "
        "else real(path, mode)",
    ],
    ids=["the cache", "its parent"],
)
def test_a_temporary_cache_stands_in_for_a_read_only_one(read_only, tmp_path):
    # Modes do not bind root, so the system's answers are replaced.
    script = f"""
import errno, os
from xdsl_ascend.interpreter.build_cache import cache_folder, cached
def refuse(): raise OSError(errno.EROFS, "")
{read_only}
path = cached(cache_folder("npu"), b"", "", lambda path: path.touch())
assert path.is_relative_to(os.environ["TMPDIR"]) and path == cached(cache_folder("npu"), b"", "", 0)
"""
    (temporary := tmp_path / "tmp").mkdir()
    environment = os.environ | {"TMPDIR": str(temporary)}
    subprocess.run([sys.executable, "-W", "error", "-c", script], env=environment, check=True)
    assert [*temporary.iterdir()] == []


def test_a_build_drops_what_has_long_been_unused():
    used, unused, part = entry(b"used"), entry(b"unused"), cache_folder("npu")
    stale, live = (cache_folder(f"{PREFIX}{each}") for each in ("stale", "live"))
    (stale / "half.o").touch()
    for each in (used, unused, part, stale):
        os.utime(each, (0, 0))
    assert {entry(b"used"), entry(), part, live} == {*cache_folder().iterdir()}
