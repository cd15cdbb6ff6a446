"""The workload of tests/bench/builds.py, for CPython and PyPy."""

import sys

LIVE, ITEMS, KEEP_EVERY = 20000, 8, 16


class Order:
    def __init__(self, number: int) -> None:
        self.items = [Item(self, number + i) for i in range(ITEMS)]


class Item:
    def __init__(self, order: Order, code: int) -> None:
        self.order = order
        self.name = str(code)


def main(batch: int) -> None:
    cache = [Order(n) for n in range(LIVE)]
    made = 0
    while sys.stdin.buffer.read(1):
        for n in range(made, made + batch):
            cache[0 if n % KEEP_EVERY else n // KEEP_EVERY % LIVE] = Order(n)
        made += batch
        print(made, flush=True)


main(int(sys.argv[1]))
