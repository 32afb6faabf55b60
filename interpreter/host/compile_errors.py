"""Turns what the C++ compiler printed into diagnostics at the program's own lines."""

import re
from pathlib import Path

from ...dialect import faults
from ...dialect.diagnostics import Kind, Location, Problem, Report, Severity
from .portable import newer_than_releases, not_in_every_release
from .rewrite import INCLUDE

COMPILE_ERROR = Kind("compile-error", Severity.ERROR, "The C++ compiler rejects the program.")

_MAX_ERRORS = 20
_LINE = re.compile(r"^(\S.*?):(\d+):(?:\d+:)? +(?:(?:fatal )?(error): )?(.*)$", re.MULTILINE)
_CALL = r"'(?:[\w ]+ )?(?:asc_host::\w+::)?(asc_(?!host)\w+|acl[A-Za-z]\w+)"
_UNDECLARED = re.compile(
    rf"^{_CALL}' (?:was not declared|does not name|has not been declared)"
    rf"|(?:undeclared identifier|unknown type name|there are no arguments to) {_CALL}"
)
_VECTOR_TYPE = re.compile(
    r"^(?:unknown type name )?'(vector_(?:bool|half|float|u?int\d|bfloat|hifloat|fp\d"
    r"|load_|store_)\w*|addr_reg|iter_reg)'"
)
_OTHER_FORM = re.compile(rf"(?:for call to|arguments to function|deleted function) {_CALL}")
_VENDOR_HEADER = re.compile(
    r"((?:kernel_operator|kernel_tiling|(?:c_api|simt_api|basic_api|adv_api|acl|aclnn|tiling|utils/(?:std|debug|base))/)"
    r"[\w/]*\.h)(?:: No such file|' file not found)"
)
_CPP_API = re.compile(
    r"'(\w+)' (?:is not a member of|in namespace) 'AscendC|named '(\w+)' in namespace 'AscendC"
    r"|'AscendC::(\w+)' has not been declared"
)
_OWN_HEADER = re.compile(r"^'?(.+?)(?:: No such file or directory|' file not found)")
_USE_LISTED = "use only what the manual's page asc-reference lists"
_C_AS_CPP = "a .c file is compiled as C++, which needs a cast from void*, for example"


def report_errors(
    output: str, source: Location, files: frozenset[str] | None, report: Report, *, portable: bool
) -> None:
    """`files` are the program's own; before preprocessing has ended they are not known."""
    lines = list(_LINE.finditer(output))
    own = [each for each in lines if files is None or each[1] in files]
    own = [each for each in own if not each[1].startswith((str(INCLUDE), "In file included"))]
    errors = [each for each in lines if each[3]]
    found: list[tuple[Location, Problem]] = []
    for error in errors:
        # An error inside a library's template belongs to the nearest line that asked for it.
        place = min(own, key=lambda each: abs(each.start() - error.start()), default=None)
        location = Location(place[1], int(place[2])) if place else source
        if portable and (problem := _not_portable(error[4])):
            found.append((location, problem))
            continue
        if problem := _missing_include(error[4]):
            # Every other name from that header is missing too.
            report.add(location, problem)
            return
        found.append((location, _problem(error[4])))
    # The variables of an unknown type are unknown too, which is no fault of the program's.
    if any(_VECTOR_TYPE.search(error[4]) or _CPP_API.search(error[4]) for error in errors):
        found = [each for each in found if each[1].kind is faults.NOT_MODELLED]
    by_line: dict[Location, Problem] = {}
    for location, problem in sorted(found, key=lambda each: each[1].kind is COMPILE_ERROR):
        by_line.setdefault(location, problem)
    for location, problem in list(by_line.items())[:_MAX_ERRORS]:
        is_c = problem.kind is COMPILE_ERROR and location.file.endswith(".c") and files is not None
        report.add(location, problem.with_note(_C_AS_CPP if is_c else ""))
    if not errors:
        report.add(source, _unplaced_problem(output))


def not_modelled(what: str) -> Problem:
    return faults.NOT_MODELLED(f"{what} is not modelled", _USE_LISTED)


def is_in_headers(call: str) -> bool:
    """Whether an #include gives the call. The register calls need none."""
    paths = (path for path in INCLUDE.rglob("*.h") if path.parent.name != "registers")
    return any(re.search(rf"\b{call}\(", path.read_text()) for path in paths)


def _not_portable(message: str) -> Problem | None:
    if match := re.search(r"is unavailable: (.*?); (.*)", message):
        what, fix = match.groups()
        return not_in_every_release(what, fix)
    if match := _UNDECLARED.search(message):
        return newer_than_releases(match[1] or match[2], is_overload=False)
    if match := _VENDOR_HEADER.search(message):
        return newer_than_releases(match[1], is_overload=False)
    if match := _OTHER_FORM.search(message):
        return newer_than_releases(match[1], is_overload=True)
    return None


def _missing_include(message: str) -> Problem | None:
    if not (match := _UNDECLARED.search(message)):
        return None
    name = match[1] or match[2]
    header = Path("acl/acl.h" if name.startswith("acl") else "c_api/asc_simd.h")
    if not is_in_headers(name):
        return None
    return COMPILE_ERROR(f"{name} is used without its header", f'add #include "{header}"')


def _problem(message: str) -> Problem:
    if match := _CPP_API.search(message):
        name = match[1] or match[2] or match[3]
        return not_modelled(f"AscendC::{name}, of the C++ API,")
    if "'__ssbuf__'" in message:
        return faults.NOT_MODELLED(
            "variables in __ssbuf__ memory are not modelled", "pass values between cores through GM"
        )
    if match := _VECTOR_TYPE.search(message):
        return not_modelled(f"the vector register {match[1]}")
    if match := _UNDECLARED.search(message):
        hint = re.search(r"did you mean '(\w+)'\?", message)
        return faults.NOT_MODELLED(
            f"{match[1] or match[2]} is not modelled, or is misspelt",
            f"did you mean '{hint[1]}'?" if hint else f"correct the name, or {_USE_LISTED}",
        )
    if "asc_host::Launch" in message:
        return COMPILE_ERROR(
            f"this does not fit the kernel: {message.replace('asc_host::Launch', '<<<...>>>')}",
            "write kernel<<<blocks, 0, stream>>>(arguments), with the kernel's parameter types",
        )
    if (match := _OTHER_FORM.search(message)) and match[1].startswith("asc_"):
        return faults.NOT_MODELLED(
            f"no modelled form of {match[1]} takes these arguments",
            "check their number and types",
            note="img2col loads and other chips' forms are not modelled",
        )
    # The header's own parameter types mean nothing to the program's author.
    if re.search(r"to '(?:asc_host::)?Site'", message):
        return COMPILE_ERROR("this call has one argument too many", "check the call's parameters")
    if match := re.search(r"(.*) to .*Pointer<asc_host::Space::(\w+)>", message):
        fix = "pass a typed pointer"
        return COMPILE_ERROR(f"{match[1]} to a pointer into {match[2]}", fix)
    if match := _VENDOR_HEADER.search(message):
        return faults.NOT_MODELLED(
            f"{match[1]} is not modelled", 'use the C API: "c_api/asc_simd.h" and "acl/acl.h"'
        )
    if match := _OWN_HEADER.search(message):
        fix = "give its folder with -I, or includes= in Python"
        return COMPILE_ERROR(f"the header {match[1]} was not found", fix)
    return COMPILE_ERROR(re.sub(r"asc_host::(?:api::|newer::)?", "", message), "")


def _unplaced_problem(output: str) -> Problem:
    missing = re.findall(r"undefined (?:reference to [`']|symbol: )([^'\n]+)|\"_(main)\"", output)
    names = dict.fromkeys(first or second for first, second in missing)
    if "main" in names:
        return COMPILE_ERROR(
            "the program has no main function",
            "add one that launches the kernel, or give the kernel's arguments with -i and -o",
        )
    if names:
        message = f"nothing defines {', '.join(names)}"
        return COMPILE_ERROR(message, "define it, or list the source file that does after this one")
    return COMPILE_ERROR(f"the C++ compiler failed: {output.strip()[:2000]}", "")
