"""usage: check_java_points.py POINTS <SCRIPT

Compares the samples of `cgreport --format script` with what Points.java printed.
"""
import bisect
import re
import sys

UNKNOWN = "[unknown Java code]"


def plain(frame):
    """Java gives a hidden class an address or a number after a slash."""
    return re.sub(r"/\w+(?=\.[^.]*$)", "", frame)


def read_samples():
    for block in sys.stdin.read().split("\n\n"):
        head, *lines = block.strip().splitlines() or [""]
        time = re.search(r" (\d+)\.(\d{6})\d*:", head)
        frames = []
        for line in reversed(lines):
            address, name, library = re.match(r"\s*(\w+) (.*) \((.*)\)$", line).groups()
            if name == UNKNOWN:
                frames.append(name)
            elif library[0] not in "/[" and re.match(r"[\w$]+\.", name):
                frames.append(f"{name}:{int(address, 16)}")
        if time:
            yield int(time[1] + time[2]) * 1000, frames


def main():
    rows = [line.split() for line in open(sys.argv[1]) if line[0].isdigit()]
    starts = [int(row[0]) for row in rows]
    whole = partial = wrong = 0
    rounds = set()
    for time, frames in read_samples():
        row = rows[bisect.bisect_right(starts, time) - 1]
        if not int(row[0]) <= time < int(row[1]) - 1000 or not frames:
            continue
        view = [plain(frame) for frame in row[2:]]
        # What point() calls is left out, and a stack that is cut lacks its outer frames.
        names = [frame.split(":")[0] for frame in frames]
        if "Points.point" not in names:
            is_right = UNKNOWN in names or set(names) <= {"Points.spin", "java.lang.System.nanoTime"}
            seen = []
        else:
            seen = frames[: names.index("Points.point")]
            # Unknown code stands for a method and all that is inlined into it.
            pattern = "".join(r"(\S+ )+" if ours == UNKNOWN else re.escape(ours + " ") for ours in seen)
            is_right = re.search(f"(^| ){pattern}$", " ".join(view) + " ")
        if not is_right:
            wrong += 1
            print("ours:  ", *frames, "\ntheirs:", *view, file=sys.stderr)
        elif seen == view:
            whole += 1
            rounds.update(re.findall(r"Round\d+", " ".join(view)))
        else:
            partial += 1
    print(f"wrong: {wrong}\nwhole: {whole}\npartial: {partial}\nrounds: {len(rounds)}")


main()
