"""Time each feature beside a baseline, and print a Markdown table."""

import logging
import os
import platform
import re
import sys
from argparse import ArgumentParser
from contextlib import chdir
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

from . import commands, compiling, corpus, models, simulating, summary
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
    add("--update", type=Path, metavar="PAGE", help="measure and rewrite the figures of a page")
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
            parser.error("--update chooses its own groups, so name none")
        if not page.is_file() or not summary.FIGURES.search(page.read_text()):
            parser.error(f"{page} has no figures to replace")
        if not all(map(find_spec, ("matplotlib", "torch", "iree"))):
            parser.error("--update needs the extras 'bench' and 'torch'")
        options.groups = summary.GROUPS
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


def measured(groups, timer, peers):
    with TemporaryDirectory() as scratch, chdir(scratch):
        os.environ["XDG_CACHE_HOME"] = scratch  # Keeps the builds out of the user's cache.
        for name in groups:
            yield from GROUPS[name](timer, peers)


def main():
    options, rows = parse_options(), []
    logging.disable()  # Remarks would split the table.
    peers = Peers(options.peers.absolute())
    print(machine := setting(peers, options.rounds), HEADER, sep="\n")
    for row in measured(options.groups or GROUPS, Timer(options.rounds), peers):
        print(row, flush=True)
        rows.append(row)
    if options.update:
        summary.update(options.update, machine, rows)


main()
