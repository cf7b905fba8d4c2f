"""How busy one driver keeps 32 workers on three hosts, and how many results a second it can take.

Usage: python -m tools.hosts.throughput [busy] [long] [ceiling]
"""

import os
import sys

from tools.hosts.rig import Rig, three_hosts
from tools.hosts.searches import SleepySearch

WORKERS = (11, 11, 10)


def busy(rig: Rig) -> str:
    search = SleepySearch(rig, "busy", (1, 10), strategy="random", hostfile=rig.hostfile(WORKERS))
    search.finish(search.start(trials=800))
    naps = [(start, start + seconds) for start, seconds in search.started()]
    # From the moment that all the workers have come up, until the last trial is handed out.
    starts = sorted(start for start, _ in naps)
    begin = next(now for now in starts if sum(start <= now < end for start, end in naps) == sum(WORKERS))
    asleep = sum(max(min(end, starts[-1]) - max(start, begin), 0) for start, end in naps)
    window = starts[-1] - begin
    return f"{sum(WORKERS)} workers were {asleep / window / sum(WORKERS):.1%} busy over {window:.0f} s."


def long(rig: Rig) -> str:
    search = SleepySearch(rig, "long", (300, 300), strategy="ga", hostfile=rig.hostfile([1, 1, 1]))
    search.finish(search.start(trials=1))
    return f"A 5-minute trial beside two idle hosts was started {len(search.started())} time(s)."


def ceiling(rig: Rig) -> str:
    search = SleepySearch(rig, "ceiling", (0, 0), strategy="random", hostfile=rig.hostfile([2, 2, 2]))
    search.finish(search.start(trials=10_000))
    results = search.recorded()[1000:]
    (*_, first, first_cpu), (*_, last, last_cpu) = results[0], results[-1]
    return (
        f"{len(results) / (last - first):.0f} results a second, with driver, ssh and hosts on this machine; "
        f"the driver used {1000 * (last_cpu - first_cpu) / len(results):.2f} ms of processor time for each."
    )


if __name__ == "__main__":
    benchmarks = {benchmark.__name__: benchmark for benchmark in (busy, long, ceiling)}
    with three_hosts() as rig:
        for name in sys.argv[1:] or benchmarks:
            print(benchmarks[name](rig), f"(load average {os.getloadavg()[0]:.1f})", flush=True)
