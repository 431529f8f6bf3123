"""check_points.py < SCRIPT: compares `cgreport --format script` with the "truth" of points.py.

Prints each wrong stack, and then what it has counted as "NAME: VALUE".
"""
import dis
import functools
import inspect
import json
import re
import sys

FRAME = re.compile(r"\t *([0-9a-f]+) (.*?) \((.*\.py|<.*>)\)")


def walk_code(code, name):
    """Before 3.11, a function's qualified name is the constant that is loaded after its code."""
    yield name, code
    loaded = [step.argval for step in dis.get_instructions(code) if step.opname == "LOAD_CONST"]
    for inner, inner_name in zip(loaded, loaded[1:]):
        if inspect.iscode(inner):
            yield from walk_code(inner, inner_name)


@functools.lru_cache(None)
def places_in(file):
    module = compile(open(file, "rb").read(), file, "exec")
    return {(name, line) for name, code in walk_code(module, "<module>")
            for line in [code.co_firstlineno, *dict(dis.findlinestarts(code)).values()]}


def as_python_has_it(name, file, line):
    """Before 3.11 that is the plain name. The longer one must be that of the code at that line."""
    if sys.version_info >= (3, 11) or "." not in name:
        return name
    return name.split(".")[-1] if file.startswith("<") or (name, line) in places_in(file) else name


points, calls = {}, {("churn", "mix")}
for record in map(json.loads, open("truth", encoding="utf-8")):
    if "call" in record:
        calls.add(tuple(record["call"]))
    else:
        points[record["stack"][0][0]] = record

seen, wrong, churned = set(), 0, 0
for sample in sys.stdin.buffer.read().decode().split("\n\n"):
    matches = filter(None, map(FRAME.fullmatch, sample.split("\n")))
    stack = [[match[2], match[3], int(match[1], 16)] for match in matches]
    stack = [[as_python_has_it(*frame), *frame[1:]] for frame in stack]
    names = [frame[0] for frame in stack]
    is_right = True
    for depth, name in enumerate(names):
        if name.startswith("point_") and "burn" in names[:depth]:
            kind, truth = points[name]["kind"], points[name]["stack"]
            if stack[depth:] == truth:
                seen.add(kind)
            else:
                # Before 3.11 this one is deeper than a dump, so its outer frames can be cut.
                is_right = kind == "recursion" and stack[depth:] == truth[:len(stack) - depth]
    if "churn" in names:
        inside = names[:names.index("churn") + 1]
        is_right = calls.issuperset(zip(inside[1:], inside))
        is_right &= names[len(inside):] == ["main", "<module>"]
        churned += 1
    elif "burn" in names:
        is_right &= "".join(names[names.index("burn") + 1:]).startswith("point_")
    if not is_right:
        wrong += 1
        print(sample)

print("wrong:", wrong)
print("unseen:", *sorted({point["kind"] for point in points.values()} - seen))
print("kinds:", len(seen))
print("churned:", churned)
