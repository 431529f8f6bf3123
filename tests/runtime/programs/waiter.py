"""Waits in known places: once for long, often and briefly, on a lock, and for the GIL."""
import ctypes
import threading
import time


def long_wait(): time.sleep(0.2)
def short_wait(): time.sleep(0.001)
def on_lock(lock): lock.acquire()
# A function of a PyDLL is called without releasing the GIL.
def keeps_gil(): ctypes.PyDLL(None).usleep(300_000)


def contends(done):
    while not done:
        time.sleep(0.001)


def main():
    lock, done = threading.Lock(), []
    lock.acquire()
    threads = [threading.Thread(target=on_lock, args=[lock]),
               threading.Thread(target=contends, args=[done])]
    threads[0].start()
    long_wait()
    for _ in range(200):
        short_wait()
    threads[1].start()
    keeps_gil()
    done.append(True)
    lock.release()


main()
