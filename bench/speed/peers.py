"""Clocks for ptoas and cannbot-dsl. Each is `None` where its compiler is not installed."""

import os
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from .measure import Seconds, running
from .programs import INPUTS, filled

_CANNBOT_SETTINGS = {
    "CANNBOTDSL_PIPE_STAGE": "translate",  # The next stage needs bisheng.
    "CANNBOTDSL_DUMP_ASCENDC": "1",
    "CANNBOTDSL_DUMP_DIR": ".",
    "CANNBOTDSL_NPU_ARCH": "dav-3510",
}


class Peers(NamedTuple):
    venv: Path

    def version(self, distribution):
        found = next(self.venv.glob(f"lib/*/site-packages/{distribution}-*.dist-info"), None)
        return found and found.stem.partition("-")[2]

    def ptoas(self, size):
        if not self.version("ptoas"):
            return None
        source = Path(f"w8a8_{size}.pto")
        source.write_text(filled("w8a8.pto", size=size))
        options = ("--pto-arch=a5", "--enable-insert-sync", "-o", "ptoas.cpp")
        return running(self.venv / "bin/ptoas", source, *options)

    def cannbot(self, size):
        if not self.version("cannbot_dsl"):
            return None
        return running(*self._cannbot_command(size), environment=_CANNBOT_SETTINGS)

    @contextmanager
    def warm_cannbot(self, size):
        if not self.version("cannbot_dsl"):
            yield None
            return

        def clock():
            print(file=worker.stdin, flush=True)
            for line in worker.stdout:
                if line.startswith("seconds "):
                    return Seconds(*map(float, line.split()[1:]))
            sys.exit("cannbot-dsl stopped without an answer")

        with subprocess.Popen(
            [*self._cannbot_command(size), "warm"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            env=os.environ | _CANNBOT_SETTINGS,
        ) as worker:
            yield clock

    def _cannbot_command(self, size):
        return self.venv / "bin/python", INPUTS / "cannbot_w8a8.py", str(size)
