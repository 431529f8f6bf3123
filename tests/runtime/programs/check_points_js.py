"""check_points_js.py < SCRIPT: compares `cgreport --format script` with the "truth" of points.cjs.

Prints each wrong stack, and then what it has counted as "NAME: VALUE".
"""
import json
import re
import sys

FRAME = re.compile(r"\t *([0-9a-f]+) (.*?) \((inlined|.*\.c?js|node:.*|<anonymous>)\)")
TIME = re.compile(r" (\d+\.\d+): ")
ROUND = re.compile(r"(?:inner|outer)_(\d+)")


def point_of(names):
    return next((name.split()[-1] for name in names if "at_" in name), None)


def is_same(ours, theirs):
    """V8's view takes a name from the function's `name`, which has a prefix or may be empty."""
    return (ours[2] == theirs[2] and ours[1] in ("inlined", theirs[1])
            and (not theirs[0] or re.split("[. ]", ours[0])[-1] == re.split("[. ]", theirs[0])[-1]
                 or ours[1].startswith("node:")))


points, rounds = {}, {}
for record in map(json.loads, open("truth", encoding="utf-8")):
    if "round" in record:
        rounds[record["round"]] = record["start"], record["end"]
    else:
        points[point_of(name or "" for name, _, _ in record["stack"])] = record["stack"]

seen, inlined, wrong, churned, called = set(), set(), 0, 0, 0
for sample in filter(str.strip, sys.stdin.buffer.read().decode().split("\n\n")):
    lines = sample.strip().split("\n")
    matches = list(filter(None, map(FRAME.fullmatch, lines)))
    # C code has inlined functions too.
    stack = [[match[2], match[3], int(match[1], 16)] for match in matches if int(match[1], 16) < 1e4]
    names = [frame[0] for frame in stack]
    has_gaps = "[JIT]" in sample or "Interpreter" in sample or "[cut]" in sample
    is_right = True
    if "burn" in names and "point" in names and point_of(names):
        ours, truth = stack[names.index("point") + 1:], points[point_of(names)]
        if len(ours) == len(truth) and all(map(is_same, ours, truth)):
            seen.add(point_of(names))
            if ours[0][1] == "inlined":
                inlined.add(point_of(names))
        else:
            rest = iter(truth)
            is_right = has_gaps and all(any(is_same(one, other) for other in rest) for one in ours)
    elif "burn" in names and "churn" not in names:
        is_right = has_gaps or not ("point" in names or "main" in names)
    for match in filter(None, map(ROUND.fullmatch, names)):
        start, end = rounds[int(match[1])]
        is_right &= start <= float(TIME.search(lines[0])[1]) + 1e-6 <= end + 2e-6
        churned += match[0].startswith("outer")
    levels = [int(name[6:]) for name in names if name.startswith("level_")]
    if levels:
        expected = range(levels[0], -1, -1)
        is_right &= levels == list(expected) or has_gaps and levels == sorted(set(levels))[::-1]
        called += 1
    if not is_right:
        wrong += 1
        print(sample)

print("wrong:", wrong)
print("unseen:", *sorted(set(points) - seen))
print("kinds:", len(seen))
print("inlined:", *sorted(inlined))
print("called:", called)
print("churned:", churned)
