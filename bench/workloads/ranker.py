"""Sorts by a computed score, some 20 frames deep, and prints the time of a round."""
import time


def score(value, depth):
    return (score(value * 31 + 7, depth - 1) if depth else value) % 1009


def rank(depth):
    return rank(depth - 1) if depth else sorted(range(2000), key=lambda value: score(value, 6))


def time_rounds(seconds):
    start, rounds = time.monotonic(), 0
    while time.monotonic() - start < seconds:
        rank(12)
        rounds += 1
    return 1000 * (time.monotonic() - start) / rounds


time_rounds(0.1)
print("ms a round:", time_rounds(1))
