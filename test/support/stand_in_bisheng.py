"""Stands in for `bisheng`. A program becomes a script that runs its source on the model.

`-shared` takes the host's C++ compiler, with this project's `acl.h`. The library has the source's
own host functions. Each launch in them hands its arguments, converted to the kernel's parameter
types, to `stand_in_launch`, which stand_in_npu.py sets.
"""

import json
import re
import shlex
import subprocess
import sys
from pathlib import Path

INCLUDE = Path(__file__).parents[2] / "interpreter" / "host" / "include"
RUNTIME = """
#include <utility>
extern "C" {
int (*stand_in_launch)(const char*, const char*, int, void*, const void**, const size_t*);
}
static aclError last_error;
aclError aclrtGetLastError(aclrtLastErrLevel) { return std::exchange(last_error, 0); }
aclError aclrtGetDevice(int32_t*) { return ACL_ERROR_INVALID_PARAM; }
aclError aclrtGetDeviceInfo(uint32_t, aclrtDevAttr, int64_t*, asc_host::Site) { return 1; }

template <class Signature> struct Queued;
template <class... T> struct Queued<void(T...)> {
    const char* name;
    int blocks, dynamic_ub;
    void* stream;
    void operator()(T... values) {
        const void* places[] = {&values...};
        const size_t sizes[] = {sizeof values...};
        last_error = stand_in_launch(SOURCE_TEXT, name, blocks, stream, places, sizes);
    }
};
"""


def host_part(source):
    def declarations(device):
        heads = re.findall(r"__global__ .*?(void \w+\([^)]*\))", device[0])
        text = "".join(f"{each};" for each in heads).replace("__gm__", "")
        return f"{RUNTIME}\nnamespace {device[1]} {{ {text} }}"

    text = source.replace(
        '#include "c_api/asc_simd.h"', f"#define SOURCE_TEXT {json.dumps(source)}"
    )
    text = re.sub(r"(?ms)^namespace (\w+) \{$.*^\} // namespace \1$", declarations, text)
    return re.sub(r"(?m)^( *)(\w+::(\w+))<<<(.*?)>>>", r'\1Queued<decltype(\2)>{"\3", \4}', text)


def main(words):
    if words == ["--version"]:
        print("stand-in 1")
        return 0
    match words:
        case ["-shared", "-fPIC", "-x", "asc", source, "-o", output, "--npu-arch=dav-3510"]:
            flags = ["-std=c++17", "-w", "-shared", "-fPIC", "-isystem", INCLUDE, "-x", "c++"]
            text = host_part(Path(source).read_text())
            return subprocess.run(
                ["c++", *flags, "-", "-o", output], input=text, text=True
            ).returncode
        case ["-c", source, "-o", _, "--npu-arch=dav-3510"] if Path(source).is_file():
            return 0
        case [source, "-o", output, "--npu-arch=dav-3510"]:
            run = [str(Path(sys.executable).with_name("ascend-run")), str(Path(source).absolute())]
            Path(output).write_text(f'#!/bin/sh\nexec {shlex.join(run)} -- "$@"\n')
            Path(output).chmod(0o755)
            return 0
    print(f"unexpected options: {words}")
    return 1


def install(folder):
    """Writes a `bisheng` for a folder on PATH. It adds each command line to `calls` beside it."""
    script = folder / "bisheng"
    run = f'exec "{sys.executable}" -I "{__file__}" "$@"'
    script.write_text(f'#!/bin/sh\necho "$@" >> "{folder}/calls"\n{run}\n')
    script.chmod(0o755)


def builds(folder):
    calls = folder / "calls"
    return calls.read_text().count("-shared") if calls.exists() else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
