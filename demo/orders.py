"""A toy order service that gives CPython's collector two seconds of work.

Orders and their lines refer to each other, so only the collector can free them. A growing archive
makes full collections slow, and receipts that are closed late show up under finalize_garbage.
"""

from __future__ import annotations

import gc
import time
from collections import deque
from dataclasses import dataclass, field

SECONDS = 2.0


class Receipt:
    def __del__(self) -> None:
        self.checksum = sum(range(200))


@dataclass
class Line:
    order: Order
    quantity: int


@dataclass
class Order:
    lines: list[Line] = field(default_factory=list)
    receipt: Receipt = field(default_factory=Receipt)


def take_order() -> Order:
    order = Order()
    order.lines.extend(Line(order, quantity) for quantity in range(5))
    return order


def main() -> None:
    gc.set_threshold(5_000, 5, 5)
    recent: deque[Order] = deque(maxlen=5_000)
    archive: list[Order] = []
    served = 0
    deadline = time.monotonic() + SECONDS
    while time.monotonic() < deadline:
        recent.append(take_order())
        served += 1
        if served % 10 == 0:
            archive.append(recent[-1])
    print(f"Served {served:,} orders.")


if __name__ == "__main__":
    main()
