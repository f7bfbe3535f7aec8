"""`python -m bench.growth [AREA...]`"""

import importlib
import pkgutil
import sys
import tempfile
from pathlib import Path

from bench.growth import areas
from bench.process import Cost


def measure(area: str, scale: int) -> dict[tuple[str, str], tuple[str, Cost]]:
    measured = {}
    with tempfile.TemporaryDirectory() as folder:
        for case in importlib.import_module(f"{areas.__name__}.{area}").cases(Path(folder), scale):
            costs = sorted((case.once() for _ in range(case.rounds)), key=lambda cost: cost.wall_s)
            measured[case.feature, case.interface] = case.size, costs[len(costs) // 2]
    return measured


for area in sys.argv[1:] or [module.name for module in pkgutil.iter_modules(areas.__path__)]:
    usual, large = measure(area, 1), measure(area, 10)
    print(f"\n| {area} | Through | Usual size | Time | Ten times the size | Its CPU | Memory |\n{'|---' * 7}|")
    for (feature, interface), (size, small) in usual.items():
        big = large[feature, interface][1]
        times = (f"{seconds * 1000:,.0f} ms" for seconds in (small.wall_s, big.wall_s, big.cpu_s))
        print("", feature, interface, size, *times, f"{small.peak_mb:.0f} to {big.peak_mb:.0f} MB", "", sep=" | ")
