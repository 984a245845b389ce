"""A whole `outroute audit` of a large cluster, beside a program that only parses the same file.

    python -m benchmarks.scale [json] [yaml] [limit] [growth]

Each figure is a fresh process's CPU time and peak memory. `limit` writes 1.5 GB to a temporary folder.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from benchmarks.generated_cluster import write_cluster
from benchmarks.growth import USUAL, write_distinct

LARGE = (15_000, 500)
LIMIT = (150_000, 5_000)  # The most pods and nodes that Kubernetes supports.
PEERS = {
    "json": ("json.load", "import json, sys; data = json.load(open(sys.argv[1]))"),
    "yaml": ("CSafeLoader", "import sys, yaml; data = yaml.load(open(sys.argv[1]), yaml.CSafeLoader)"),
}


class Cost(NamedTuple):
    seconds: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.megabytes:,.0f} MB"


def measure(*arguments: str | Path, output: Path, runs: int) -> Cost:
    """The best of some runs of Python."""
    costs = []
    for _ in range(runs):
        with output.open("w") as stream:
            process = subprocess.Popen([sys.executable, *arguments], stdout=stream)
            _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        assert process.returncode in (0, 1), f"{arguments} ended with {process.returncode}"
        costs.append(Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024))
    return min(costs)


def audit(path: Path, size: tuple[int, int], runs: int) -> Cost:
    write_cluster(path, *size)
    output = path.with_name("report")
    cost = measure("-m", "outroute", "audit", "-f", path, "-o", "json", output=output, runs=runs)
    report = json.loads(output.read_text())
    assert report["findings"], "the planted faults were not found"
    print(f"{size[0]:,} pods and {size[1]:,} nodes as {path.stat().st_size / 1e6:,.0f} MB of {path.suffix[1:].upper()}")
    print(f"  audit: {cost}; {len(report['flows']):,} calls, {len(report['findings']):,} findings")
    return cost


def growth(folder: Path) -> None:
    """Ten times each part, and then all, over the usual size. The command's start-up is in both figures."""
    path, output = folder / "distinct.json", folder / "report"
    sizes = {"usual": USUAL} | {part: USUAL | {part: 10 * count} for part, count in USUAL.items()}
    sizes["all"] = {part: 10 * count for part, count in USUAL.items()}
    for command in (("audit", "-o", "json"), ("audit", "--diff"), ("init",)):
        seconds = {}
        for name, size in sizes.items():
            write_distinct(path, **size)
            seconds[name] = measure("-m", "outroute", *command, "-f", path, output=output, runs=1).seconds
        usual = seconds.pop("usual")
        ratios = ", ".join(f"{name} {each / usual:.1f}" for name, each in seconds.items())
        print(f"{' '.join(command)}: {usual:.2f} s; ten times the {ratios}")


def main(parts: list[str]) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        ours = {}
        for form, (peer, program) in PEERS.items():
            if form in parts or (form == "json" and "limit" in parts):
                path, runs = folder / f"cluster.{form}", 3 if form == "json" else 1
                ours[form] = audit(path, LARGE, runs)
                # The peer leaves without freeing its data, so that only the parsing counts.
                theirs = measure("-c", f"{program}; import os; os._exit(0)", path, output=folder / "report", runs=runs)
                print(f"  {peer}: {theirs}")
                print(f"  ratio: {ours[form].seconds / theirs.seconds:.2f}")
        if "growth" in parts:
            growth(folder)
        if "limit" in parts:
            cost = audit(folder / "cluster.json", LIMIT, 1)
            print(f"  ten times the pods took {cost.seconds / ours['json'].seconds:.1f} times as long")


if __name__ == "__main__":
    main(sys.argv[1:] or [*PEERS, "growth", "limit"])
