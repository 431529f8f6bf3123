"""Makes raw system calls between spells of Python, and prints all that a profiler could disturb."""
import collections
import ctypes
import os
import signal
import sys
import threading
import time

libc = ctypes.CDLL(None)  # unlike Python's own wrappers, these do not hide EINTR
results, signals = collections.defaultdict(set), []
SIZE = 1 << 18


def compute(depth):
    return compute(depth - 1) if depth else sum(map(lambda number: number & 3, range(10000)))


def drain(fd):
    while os.read(fd, SIZE):
        pass


def work():
    read_end, write_end = os.pipe()
    reader = threading.Thread(target=drain, args=[read_end])
    reader.start()
    while time.thread_time() < 0.1:
        results["sum"].add(compute(50))
        results["poll"].add(libc.poll(None, 0, 1))
        results["write"].add(libc.write(write_end, bytes(SIZE), SIZE))
    os.close(write_end)
    reader.join()


for number in signal.valid_signals() - {signal.SIGKILL, signal.SIGSTOP, signal.SIGCHLD}:
    signal.signal(number, lambda number, _: signals.append(number))
references = sys.getrefcount(compute.__code__)
workers = [threading.Thread(target=work) for _ in range(2)]
for worker in workers:
    worker.start()
for worker in workers:
    worker.join()
if not os.fork():
    work()
    os._exit(7)
print(sorted(results.items()), signals, os.wait()[1] >> 8)
print(sys.getrefcount(compute.__code__) - references, sys.gettrace(), sys.getprofile())
print(*(line for line in open("/proc/self/status") if line.startswith(("Tracer", "SigBlk"))), sep="")
