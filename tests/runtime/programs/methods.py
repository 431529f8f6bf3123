"""One stack through each kind of method."""
import functools
import time


def spin(end):
    while time.process_time() < end:
        sum(range(9999))


def decorate(function):
    @functools.wraps(function)
    def wrapper(self): function(self)
    return wrapper


class Base:
    def __init__(self): self.work()
    def work(self): self.area
    @property
    def area(self): self.make()
    @classmethod
    def make(cls): object.__new__(cls).decorated()
    @decorate
    def decorated(self): self.captures()
    def captures(self): (lambda: self.__private())()
    def __private(self): self.static(other=self)
    @staticmethod
    def static(*, other):
        def nested(): return [next(Base.generator(other)) for _ in "x"]
        nested()
    @staticmethod
    def generator(other): yield sum(other.copied() or 0 for _ in "x")
    def copied(self): pass


class Derived(Base):
    def work(self): super().work()
    @functools.wraps(Base.copied)
    def copied(self): spin(time.process_time() + 0.15)


Derived()
