"""Runs ascend-opt on each part of a file, and compares its diagnostics with the file's comments.

`// expected-error {{text}}` (or -warning, -remark, -note, -fix) is about the next line that is no
comment. A missing diagnostic fails, and so does an unexpected one; only fixes may go unmentioned.
"""

import re
import subprocess
import sys
from pathlib import Path


def expected(text):
    pending = []
    for number, line in enumerate(text.splitlines(), 1):
        if line.lstrip().startswith("//"):
            pending += re.findall(r"expected-(\w+) \{\{(.*)\}\}", line)
        else:
            yield from ((number, *each) for each in pending)
            pending = []
    assert not pending, f"no line follows {pending}"


def reported(output):
    for line in output.splitlines():
        if found := re.fullmatch(r"\S.*?:(\d+):\d+: (error|warning|remark|note): (.*)", line):
            if found[2] != "note":
                number = int(found[1])
            yield int(found[1]), found[2], found[3]
        elif line.startswith("  fix: "):
            yield number, "fix", line
        else:
            assert not re.match(r"\S+: (error|warning|remark): ", line), f"no place: {line}"


def main(file, *options):
    command = ["ascend-opt", file, "--split-input-file", "--verify-diagnostics", *options]
    output = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
    left, faults = list(reported(output)), []
    for number, severity, text in expected(Path(file).read_text()):
        match = next((e for e in left if e[:2] == (number, severity) and text in e[2]), None)
        if match:
            left.remove(match)
        else:
            faults.append(f"{file}:{number}: missing {severity}: {text}")
    faults += [f"{file}:{n}: unexpected {kind}: {text}" for n, kind, text in left if kind != "fix"]
    return "\n".join(faults) or None


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
