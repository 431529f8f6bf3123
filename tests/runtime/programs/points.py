"""points.py ROUNDS: runs through known points, and appends Python's own view of them to "truth".

Each point is a new function with a name, file and line of its own, which is freed straight after,
so that the next one's code object and strings get the same addresses.
"""
import asyncio
import ctypes
import gc
import itertools
import json
import os
import subprocess
import sys
import threading
import time
import zlib

DATA = bytes(200_000)
TRUTH = os.open("truth", os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o666)
numbers = itertools.count()


def name_of(code):
    return getattr(code, "co_qualname", code.co_name)


def tell(**fields):
    os.write(TRUTH, json.dumps(fields).encode() + b"\n")


def burn(kind):
    frame, stack = sys._getframe(1), []
    while frame:
        stack.append([name_of(frame.f_code), frame.f_code.co_filename, frame.f_lineno])
        frame = frame.f_back
    tell(kind=kind, stack=stack)
    end = time.thread_time() + 0.003
    while time.thread_time() < end:
        zlib.crc32(DATA)  # lets other threads run


def point(kind):
    number = next(numbers)
    name = f"point_{os.getpid()}_{number:04}"
    source = "\n" * (number % 7) + f"def {name}(burn, kind): burn(kind)"
    names = {}
    exec(compile(source, f"<file {number:04}>", "exec"), names)
    names.pop(name)(burn, kind)


class Shape:
    def __init__(self, kind):
        if kind:
            point(kind)

    def method(self):
        def inner():
            point("method")

        inner()

    @property
    def area(self):
        point("property")


class Garbage:
    def __del__(self):
        point("collection")


def constructor():
    for kind in [None] * 100 + ["constructor"]:  # often enough to be specialised
        Shape(kind)


def collection():
    cycle = Garbage()
    cycle.itself = cycle
    del cycle
    gc.collect(0)


def generator():
    yield
    point("generator")
    try:
        yield
    except KeyError:
        point("throw")
        yield


def delegate():
    yield from generator()


def generators():
    running = delegate()
    for _ in zip(range(2), running):
        pass
    running.throw(KeyError())


async def inner_coroutine():
    await asyncio.sleep(0)
    point("coroutine")


async def coroutine():
    await inner_coroutine()


def recursion(depth):
    return recursion(depth - 1) if depth else point("recursion")


def callback():
    compare = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_void_p)
    ctypes.CDLL(None).qsort((ctypes.c_int * 2)(), 2, 4, compare(lambda *_: point("callback") or 0))


def threads():
    running = [threading.Thread(target=point, args=["thread"]) for _ in range(3)]
    for thread in running:
        thread.start()
    for thread in running:
        thread.join()


def fork():
    if not os.fork():
        point("fork")
        os._exit(0)
    os.wait()


def größe():
    def 函数():
        𠀀 = lambda: point("unicode")
        𠀀()

    函数()


# Its table of lines is long, and steps far in both directions.
exec(compile("def long(x):\n" + " x += 1\n" * 400 + " point(" + "\n" * 300 + "'long')\n" +
             " x += 1\n" * 400, "<long é 𠀀>", "exec"))


def by_key(x): return x
def by_map(x): return x
def by_call(x): return x
def yielded(): yield 1
def relayed(): yield from innermost()
def innermost(): yield 1
def sorts(): sorted((2, 1), key=by_key)
def maps(): list(map(by_map, (1, 2)))
def calls(): by_call(1); sum(yielded()); by_call(2)
def relays():
    for _ in relayed(): by_call(3)
def mix(): sorts(); maps(); calls(); relays(); Shape(None)


def learn_calls():
    def note(frame, event, _):
        if event == "call":
            tell(call=[name_of(frame.f_back.f_code), name_of(frame.f_code)])

    sys.setprofile(note)
    mix()
    sys.setprofile(None)


def churn(seconds):
    """Does little but enter and leave frames, so that many samples find their chain changing."""
    end = time.thread_time() + seconds
    while time.thread_time() < end:
        for _ in range(100):
            mix()


def main(rounds):
    for _ in range(rounds):
        point("function")
        Shape(None).method()
        Shape(None).area
        constructor()
        collection()
        generators()
        asyncio.run(coroutine())
        recursion(300)
        callback()
        threads()
        fork()
        größe()
        long(0)
    subprocess.run([sys.executable, __file__, "child", str(rounds)], check=True)
    learn_calls()
    churn(rounds * 0.03)


if sys.argv[1] == "child":
    for _ in range(int(sys.argv[2])):
        point("child")
else:
    main(int(sys.argv[1]))
