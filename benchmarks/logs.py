"""Reading access logs, against a loop that only splits their lines; and `why`, against `explain`.

Usage: python -m benchmarks.logs [LINES [FORMAT...]]
"""

import multiprocessing
import os
import random
import subprocess
import sys
import tempfile
from pathlib import Path

OUTROUTE = [sys.executable, "-m", "outroute"]
SPLIT = "import sys\nfor line in open(sys.argv[1]):\n    line.split()"
BLOCK = 100_000  # Lines, which are then repeated.
FORMATS = {
    "squid": "{time:.3f} {took:6} {client} {result}/{status} {size} {method} {url} - HIER_DIRECT/192.0.2.7 -",
    "combined": '{client} - - [25/Dec/2026:11:06:11 +0000] "{method} {url} HTTP/1.1" {status} {size} "-" '
    '"Go-http-client/1.1" {result}:HIER_DIRECT',
    "key-value": "time={time:.3f} client={client} method={method} status={status} destination={url} action={result} "
    'took={took} bytes={size} reason="no bypass entry matches"',
}
NODE = "apiVersion: v1\nkind: Node\nmetadata: {{name: n{0}}}\nstatus:\n  addresses: [{{address: 10.20.0.{0}}}]\n---\n"


def lines_of(layout):
    """A third is from 50 nodes to 40 hosts. The rest is from 5,000 other machines to 100,000 hosts."""
    pick = random.Random(1).randrange
    for number in range(BLOCK):
        is_ours, is_plain, is_denied = number % 3 == 0, pick(5) == 0, pick(50) == 0
        host = f"host-{pick(40 if is_ours else 100_000)}.outside.example"
        yield layout.format(
            time=1767225600 + number / 100,
            took=pick(5000),
            size=pick(10**6),
            client=f"10.20.0.{1 + pick(50)}" if is_ours else f"10.50.{pick(20)}.{pick(250)}",
            result="TCP_DENIED" if is_denied else "TCP_MISS" if is_plain else "TCP_TUNNEL",
            status=403 if is_denied else 200,
            method="GET" if is_plain else "CONNECT",
            url=f"http://{host}/files/{number}" if is_plain else f"{host}:443",
        )


def write_log(path, layout, count):
    """In a process of its own, since a child's peak of memory starts at its parent's."""

    def write():
        block = "\n".join(lines_of(layout)) + "\n"
        with path.open("w") as log:
            log.writelines([block] * (count // BLOCK))

    writer = multiprocessing.get_context("fork").Process(target=write)
    writer.start()
    writer.join()


def measure(*command):
    """Seconds of CPU, and the peak of memory in MB."""
    process = subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    assert process.returncode in (0, 1), command
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def main(count=5_000_000, *formats):
    error = 'Get "https://ghcr.io/v2/": proxyconnect tcp: dial tcp 10.0.0.1:3128: connect: connection refused'
    why = min(measure(*OUTROUTE, "why", error)[0] for _ in range(5))
    explain = min(measure(*OUTROUTE, "explain", "https://ghcr.io")[0] for _ in range(5))
    print(f"why: {why:.2f} s, {why / explain:.1f} times explain")
    with tempfile.TemporaryDirectory() as folder:
        log, nodes = Path(folder, "access.log"), Path(folder, "nodes.yaml")
        nodes.write_text("".join(map(NODE.format, range(1, 51))))
        for name in formats or FORMATS:
            for lines in (int(count) // 10, int(count)):
                write_log(log, FORMATS[name], lines)
                split, _ = measure(sys.executable, "-c", SPLIT, log)
                seconds, memory = measure(*OUTROUTE, "audit", "-f", nodes, "--log", log, "-o", "json")
                print(
                    f"{name}, {lines:,} lines: {seconds:.1f} s, {seconds / split:.1f} times the split, {memory:.0f} MB"
                )


if __name__ == "__main__":
    main(*sys.argv[1:])
