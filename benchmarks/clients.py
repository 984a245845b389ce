"""How quickly `explain` starts, and how quickly a large list is spelled: python benchmarks/clients.py"""

import os
import resource
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from tempfile import TemporaryDirectory
from urllib.request import proxy_bypass_environment

from outroute.routing.clients import DEFAULT
from outroute.routing.destination import Destination
from outroute.routing.entries import parse_entry
from outroute.routing.proxies import Proxies, Proxy
from outroute.routing.spelling import spell

RUNS = 15
NODES = 5000
PROXY = "http://proxy.corp.example:3128"
EXPLAIN = ["explain", "https://10.96.0.1", "--env", f"HTTPS_PROXY={PROXY}", "--env", "NO_PROXY=10.96.0.0/12,.svc"]


def run(env: dict[str, str], *arguments: str) -> tuple[float, float]:
    """Wall and CPU milliseconds of one interpreter."""
    before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    subprocess.run([sys.executable, *arguments], env=env, check=True, stdout=subprocess.DEVNULL)
    wall, after = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
    return 1000 * wall, 1000 * (after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime)


def start_up() -> None:
    with TemporaryDirectory() as cache:
        # An installed package has its bytecode. The first round, which writes it, is not counted.
        env = os.environ | {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": cache}
        # In turns, so that a busy machine slows both alike.
        rounds = [(run(env, "-c", "pass"), run(env, "-m", "outroute", *EXPLAIN)) for _ in range(RUNS + 1)][1:]
    for index, clock in enumerate(("wall", "CPU")):
        bare, explain = (statistics.median(each[side][index] for each in rounds) for side in (0, 1))
        print(f"explain, {clock}: {explain:.0f} ms, {explain / bare:.1f} times a bare interpreter's {bare:.0f} ms")


def cpu_milliseconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return 1000 * (time.process_time() - start)


def large_list() -> None:
    hosts = [f"10.20.{node // 250}.{node % 250 + 1}" for node in range(NODES)]
    known = [Destination("https", host, 10250) for host in hosts]
    parsing = cpu_milliseconds(lambda: list(map(parse_entry, hosts)))
    entries = [*map(parse_entry, hosts), parse_entry("10.96.0.0/12"), parse_entry(".svc")]
    spelling = cpu_milliseconds(lambda: spell(entries, DEFAULT, known))
    print(f"spelling {NODES:,} nodes: {spelling:.0f} ms, {spelling / parsing:.1f} times reading their entries")

    proxy = Proxy.parse(PROXY)
    env = DEFAULT.variables(Proxies(proxy, proxy), spell(entries, DEFAULT, known).words, None)
    sample = known[::10]
    ours = cpu_milliseconds(lambda: [DEFAULT.decide(destination, env, None) for destination in sample])
    peer = cpu_milliseconds(lambda: [proxy_bypass_environment(each.host, {"no": env["no_proxy"]}) for each in sample])
    print(f"a decision in all clients: {ours / len(sample):.2f} ms, {ours / peer:.2f} times urllib's own single check")


if __name__ == "__main__":
    start_up()
    large_list()
