"""Time each feature beside a baseline, and print a Markdown table."""

import logging
import os
import platform
import re
import sys
from argparse import ArgumentParser
from contextlib import chdir
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory

from . import commands, compiling, corpus, models, simulating
from .measure import HEADER, Timer
from .peers import Peers

GROUPS = {
    "kernel": simulating.kernel,
    "minilm": models.minilm,
    "scaling": simulating.scaling,
    "memory": simulating.memory,
    "quantize": simulating.quantize,
    "compile": compiling.compile,
    "corpus": corpus.every_program,
    "verify": compiling.verify,
    "estimate": compiling.estimate,
    "ascend-compile": commands.compile_command,
    "ascend-opt": commands.opt_command,
    "ascend-run": commands.run_command,
    "asc": commands.asc_command,
    "ascend-check": commands.check_command,
    "ascend-quant": commands.quant_command,
}
_FIGURES = re.compile(r"(?<=<!-- figures -->\n).*(?=<!-- end of figures -->)", re.DOTALL)
_VERDICT = re.compile(r"(\|[^|]*){2}\|$", re.MULTILINE)
"""The last two columns, which judge a figure and stay out of the manual."""


def parse_options():
    parser = ArgumentParser("python -m bench.speed", description=__doc__)
    add = parser.add_argument
    add("groups", nargs="*", metavar="GROUP", help=f"default: all of {', '.join(GROUPS)}")
    add("--rounds", type=int, default=5, help="timed runs of each figure (default: %(default)s)")
    add(
        "--peers",
        type=Path,
        metavar="VENV",
        default=sys.prefix,
        help="the virtual environment that has ptoas and cannbot-dsl (default: this one)",
    )
    add("--update", type=Path, metavar="PAGE", help="also replace the figures in this page")
    options = parser.parse_args()
    for name in options.groups:
        if name not in GROUPS:
            parser.error(f"there is no group '{name}'; choose from {', '.join(GROUPS)}")
    if options.rounds < 1:
        parser.error(f"--rounds must be at least 1, got {options.rounds}")
    if not (options.peers / "bin/python").exists():
        parser.error(f"{options.peers} is no virtual environment")
    if page := options.update:
        if options.groups:
            parser.error("--update replaces the whole table, so name no group")
        if not page.is_file() or not _FIGURES.search(page.read_text()):
            parser.error(f"{page} has no figures to replace")
    return options


def setting(peers, rounds):
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    versions = {
        "Python": platform.python_version(),
        "NumPy": version("numpy"),
        "xDSL": version("xdsl"),
        "ptoas": peers.version("ptoas"),
        "cannbot-dsl": peers.version("cannbot_dsl"),
    }
    return (
        f"{model[1] if model else platform.machine()}, {len(os.sched_getaffinity(0))} cores, "
        f"load {os.getloadavg()[0]:.1f} at the start, "
        f"BLAS threads: {os.environ.get('OPENBLAS_NUM_THREADS', 'default')}. Medians of {rounds}.\n"
        f"{', '.join(f'{name} {each}' for name, each in versions.items() if each)}.\n"
    )


def lines(options):
    peers = Peers(options.peers.absolute())
    yield setting(peers, options.rounds)
    yield HEADER
    with TemporaryDirectory() as scratch, chdir(scratch):
        os.environ["XDG_CACHE_HOME"] = scratch  # Keeps the builds out of the user's cache.
        for name in options.groups or GROUPS:
            yield from map(str, GROUPS[name](Timer(options.rounds), peers))


def main():
    options, figures = parse_options(), ""
    logging.disable()  # Remarks would split the table.
    for line in lines(options):
        print(line, flush=True)
        figures += f"{_VERDICT.sub('|', line)}\n"
    if page := options.update:
        page.write_text(_FIGURES.sub(lambda _: f"\n{figures}\n", page.read_text()))


main()
