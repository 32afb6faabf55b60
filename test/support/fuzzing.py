"""Seeded mutants of the examples and the lit inputs, made token by token.

test_fuzzing.py tries a few. To try more: python test/support/fuzzing.py LEVEL FIRST_SEED COUNT
"""

import io
import random
import re
import sys
import traceback
from collections import Counter
from contextlib import redirect_stderr
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from xdsl_ascend.interpreter.host.rewrite import rewrite
from xdsl_ascend.tools.cli import compile as ascend_compile

ROOT = Path(__file__).parents[2]
LEVELS = ("instructions", "tiles", "linalg", "python", "asc")

# A shape comes apart into its sizes and its element type.
TOKEN = re.compile(
    r'"[^"\n]*"|[%@^#!][\w.]+|-?\d+\.\d+(?:e[-+]?\d+)?|-?\d+|(?<=[\d?])x|[A-Za-z_][\w.]*|<<<|>>>|\s+|.'
)
EDGES = {
    "integer": "0 1 -1 2 3 15 16 17 31 33 255 256 4096 65535 65536 2147483647 2147483648 "
    "-2147483648 4294967296 9223372036854775807 -9223372036854775808 18446744073709551616 ?",
    "float": "0.0 -0.0 -1.0 0.1 1.0e-45 3.4e38 1.0e39 1.0e400 0x7FC00000 0xFF800000 1",
    "type": "i1 i4 i8 ui8 si8 i16 i32 i64 i128 index f16 bf16 f32 f64 f8E4M3FN f8E5M2 none",
    "string": '"" "a" "\\00" "*/" "\\FF" "0x00"',
}
CLASSES = {
    "integer": r"-?\d+|\?",
    "float": r"-?\d+\..*",
    "type": r"[su]?i\d+|b?f\d\w*|index",
    "string": r'".*"',
    "value": r"%.+",
    "symbol": r"[@^#!].+",
    "op": r"\w+\.[\w.]+",
    "word": r"\w+",
    "mark": r"(?s).+",
}


@cache
def class_of(token):
    return next(name for name, form in CLASSES.items() if re.fullmatch(form, token))


def level_of(text):
    return "linalg" if "linalg." in text else "tiles" if "ascend.tile." in text else "instructions"


@cache
def corpus(level):
    """The examples, and the lit inputs. Those that compile weigh more: their mutants go deeper."""
    suffix = {"python": "py", "asc": "asc"}.get(level, "mlir")
    folders = ["examples"] if level == "python" else ["examples", "test/lit"]
    texts = []
    for path in sorted(each for name in folders for each in (ROOT / name).rglob(f"*.{suffix}")):
        for part in re.split(r"(?m)^// -----.*", path.read_text(encoding="utf-8")):
            code = re.sub(r"(?m)^\s*//.*\n", "", part.partition("\nif __name__")[0])
            if suffix == "py" and "@xa.kernel" not in code:
                continue
            if code.strip() and (suffix != "mlir" or level_of(code) == level):
                texts += [code] * (1 if "expected-error" in part else 4)
    return texts


@cache
def vocabulary(level):
    return sorted({token for text in corpus(level) for token in TOKEN.findall(text)})


def mutant(level, seed):
    rng = random.Random(f"{level} {seed}")
    text = rng.choice(corpus(level))
    for _ in range(rng.choice([1, 1, 1, 2, 3])):
        text = rng.choice([replaced] * 5 + [shuffled])(text, level, rng)
    return text


def replaced(text, level, rng):
    """One token, or each that is spelled like it, becomes another of its class."""
    tokens = TOKEN.findall(text)
    kinds = ["integer"] * 4 + ["value"] * 3 + ["type", "word", "op", *CLASSES]
    kind = rng.choice([each for each in kinds if each in map(class_of, tokens)])
    places = [at for at, token in enumerate(tokens) if class_of(token) == kind]
    at = rng.choice(places)
    old, pool = tokens[at], [tokens[each] for each in places]
    if kind in EDGES and rng.random() < 0.7:
        pool = EDGES[kind].split()
    elif kind != "value" and rng.random() < 0.5:
        pool = [each for each in vocabulary(level) if class_of(each) == kind]
    new = rng.choice(pool)
    if kind in EDGES and rng.random() < 0.6:
        return "".join(new if each == old else each for each in tokens)
    return "".join([*tokens[:at], new, *tokens[at + 1 :]])


def shuffled(text, level, rng):
    """A line or a token is dropped, repeated or moved, or brought in from another file."""
    split = rng.choice([TOKEN.findall] + [lambda text: text.splitlines(keepends=True)] * 3)
    parts = split(text)
    at, to = rng.randrange(len(parts)), rng.randrange(len(parts))
    match rng.choice(["drop", "repeat", "move", "borrow"]):
        case "drop" if len(parts) > 1:
            del parts[at]
        case "move":
            parts.insert(to, parts.pop(at))
        case "borrow":
            parts.insert(to, rng.choice(split(rng.choice(corpus(level)))))
        case _:
            parts.insert(rng.choice([at, to]), parts[at])
    return "".join(parts)


def outcome(level, seed, folder):
    """Says how the mutant fared, and raises if that is a crash or breaks a promise."""
    text = mutant(level, seed)
    if level == "asc":
        foreign = '# 1 "/usr/include/a.h" 1 3\n__global__ void f() { __cbuf__ int a[1]; }\n'
        source = f'{foreign}# 1 "k.asc" 2\n{text}\n{foreign}'
        result = rewrite(source)
        assert result.count("\n") == source.count("\n"), "every token keeps its line"
        assert result.startswith(foreign) and result.endswith(foreign), "only own files change"
        return "unchanged" if result == source else "rewritten"
    path, output = folder / ("k.py" if level == "python" else "k.mlir"), folder / "k.asc"
    path.write_text(text, encoding="utf-8")
    output.unlink(missing_ok=True)
    with redirect_stderr(io.StringIO()) as errors:
        status = ascend_compile.main([str(path), "-o", str(output)])
    kinds = re.findall(r"(?m)^\S+ error: .* \[([\w-]+)\]$", errors.getvalue())
    assert (status, output.exists()) == ((1, False) if kinds else (0, True)), errors.getvalue()
    return kinds[0] if kinds else "compiled"


if __name__ == "__main__":
    level, first, count = sys.argv[1], *map(int, sys.argv[2:])
    outcomes = Counter()
    with TemporaryDirectory() as folder:
        for seed in range(first, first + count):
            try:
                outcomes[outcome(level, seed, Path(folder))] += 1
            except Exception:
                print(f"mutant({level!r}, {seed}):", traceback.format_exc(limit=-3), flush=True)
                outcomes["CRASH"] += 1
    print(outcomes.most_common())
    sys.exit(outcomes["CRASH"] > 0)
