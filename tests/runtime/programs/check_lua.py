"""check_lua.py [--without-c] < SCRIPT: compares `cgreport --format script` with points.lua's "truth".

Prints each wrong stack, and then what it has counted as "NAME: VALUE". Where Lua's C functions have
symbols they are native frames, and --without-c leaves them out.
"""
import re
import sys

FRAME = re.compile(r"\t *([0-9a-f]+) (.*?) \((.*\.lua|file \d+|long|\[C\])\)")
CALLS = {
    "churn": {"via_a", "via_b", "via_tail", "leaf_b", "via_error", "via_yield", "pcall",
              "coroutine.resume", "coroutine.create", "setmetatable"},
    "pcall": {"via_a", "via_error"},
    "coroutine.resume": {"via_yield"},
    "via_yield": {"via_a", "coroutine.yield"},
    "via_a": {"leaf_a"},
    "via_b": {"leaf_b"},
    "via_tail": {"leaf_b"},
    "via_error": {"error"},
}


def kept(stack):
    return [frame for frame in stack if frame[1] != "[C]" or "--without-c" not in sys.argv]


points = {}
for line in open("truth"):
    if line[0] != "\t":
        kind, stack = line.strip(), []
        continue
    name, file, number = line[1:].split("\t")
    stack.append([name, file, int(number)])
    points.setdefault(stack[0][0], (kind, stack))

seen, wrong, compared, churned = set(), 0, 0, 0
for sample in sys.stdin.read().split("\n\n"):
    matches = filter(None, map(FRAME.fullmatch, sample.split("\n")))
    stack = kept([match[2], match[3], int(match[1], 16)] for match in matches)
    names = [frame[0] for frame in stack]
    is_right = True
    if "burn" in names:
        outer = stack[names.index("burn") + 1:]
        kind, truth = points.get(outer[0][0], (None, []))
        # A native stack that is cut loses its outer Lua frames too.
        is_right = outer == kept(truth)[:len(outer) if "[cut]" in sample else None]
        compared += 1
        seen.add(kind)
    elif "churn" in names:
        inside = names[:names.index("churn") + 1]
        is_right = all(callee in CALLS.get(caller, ()) for callee, caller in zip(inside, inside[1:]))
        is_right &= names[len(inside):] == ["main chunk"]
        churned += 1
    if not is_right:
        wrong += 1
        print(sample, *(truth if "burn" in names else ()), sep="\n")

print("wrong:", wrong)
print("unseen:", *sorted({kind for kind, _ in points.values()} - seen))
print("kinds:", len(seen))
print("compared:", compared)
print("churned:", churned)
