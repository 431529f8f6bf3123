"""sorter.py SECONDS: sorts through C and a callback, for so much CPU time or until "stop" exists."""
import ctypes
import os
import sys
import time

COMPARISON = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_void_p)


class Sorter:
    def sort(self):
        ctypes.CDLL(None).qsort((ctypes.c_int * 8)(), 8, 4, COMPARISON(compare))


def compare(left, right):
    for number in range(3000): left ^= number  # the hot line
    return 0


def main():
    open("started", "w").close()
    end = time.process_time() + float(sys.argv[1])
    while time.process_time() < end and not os.path.exists("stop"):
        Sorter().sort()


main()
