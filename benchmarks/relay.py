"""The relay beside Squid and tinyproxy, on loopback: python -m benchmarks.relay [--rounds N].

Each proxy tunnels straight to a local server and logs each connection to a file. They take turns
within every round, and the median round counts. Needs Linux, and the lab's Go, Squid and tinyproxy.
"""

import argparse
import contextlib
import os
import resource
import shutil
import socket
import statistics
import subprocess
import sys
import tempfile
import time
import timeit
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from outroute.routing.destination import Destination
from outroute.routing.entries import EntrySet, parse_entry
from outroute.routing.proxies import Proxies, Proxy
from outroute.routing.router import Router

LAB = Path(os.environ.get("OUTROUTE_LAB") or Path.home() / ".cache/outroute-lab")
PATH = os.pathsep.join([str(LAB / "go/bin"), os.environ["PATH"], "/usr/sbin"])
BULK_MEBIBYTES, OPENED, IDLE = 1024, 4000, 5000

RELAY = """
apiVersion: outroute.dev/v1alpha1
kind: ProxyPolicy
spec:
  httpsProxy: http://proxy.corp.example:3128
  scopes: [{{name: cloud, components: [cloud-provider], only: [vcenter.corp.example]}}]
"""
SQUID = """
http_port 127.0.0.1:{port}
http_access allow all
cache deny all
pinger_enable off
pid_filename none
netdb_filename none
dns_nameservers 127.0.0.1
visible_hostname localhost
max_filedescriptors 12000
shutdown_lifetime 0 seconds
cache_log {folder}/cache.log
access_log stdio:{folder}/access.log
"""
TINYPROXY = """
Listen 127.0.0.1
Port {port}
MaxClients 6000
Timeout 600
LogLevel Connect
"""


@dataclass
class Peer:
    name: str
    address: str
    pid: int

    def cpu_seconds(self) -> float:
        fields = Path(f"/proc/{self.pid}/stat").read_text().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    def resident_megabytes(self) -> float:
        return int(Path(f"/proc/{self.pid}/statm").read_text().split()[1]) * resource.getpagesize() / 1e6


def program(name: str) -> str:
    return shutil.which(name, path=PATH) or sys.exit(f"{name} is missing; `make lab` installs it")


@contextlib.contextmanager
def started(name: str, folder: Path, config: str, *command: str) -> Iterator[Peer]:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    values = {"port": port, "folder": folder, "config": folder / f"{name}.conf"}
    (folder / f"{name}.conf").write_text(config.format(**values))
    with (folder / f"{name}.log").open("w") as log:
        process = subprocess.Popen([word.format(**values) for word in command], stdout=log, stderr=log)
    try:
        while not is_listening(port):
            if process.poll() is not None:
                sys.exit(f"{name} did not start:\n{(folder / f'{name}.log').read_text()}")
            time.sleep(0.1)
        yield Peer(name, f"127.0.0.1:{port}", process.pid)
    finally:
        process.kill()
        process.wait()


def is_listening(port: int) -> bool:
    with socket.socket() as sock:
        return sock.connect_ex(("127.0.0.1", port)) == 0


def compare(load: Path, peers: list[Peer], mode: str, count: int, unit: str, rounds: int) -> None:
    by_clock: dict[str, list[float]] = {peer.name: [] for peer in peers}
    by_cpu: dict[str, list[float]] = {peer.name: [] for peer in peers}
    for turn in range(rounds):
        for peer in peers[turn % len(peers) :] + peers[: turn % len(peers)]:
            before = peer.cpu_seconds()
            seconds = subprocess.check_output([load, peer.address, mode, str(count)], stdin=subprocess.DEVNULL)
            by_clock[peer.name].append(count / float(seconds))
            by_cpu[peer.name].append(count / max(peer.cpu_seconds() - before, 0.01))
    for name in by_clock:
        clock, cpu = (statistics.median(rates[name]) for rates in (by_clock, by_cpu))
        clock_ratio, cpu_ratio = (
            statistics.median(own / squid for own, squid in zip(rates[name], rates["squid"], strict=True))
            for rates in (by_clock, by_cpu)
        )
        print(f"  {name:10} {clock:7,.0f} {unit}/s ({clock_ratio:.2f} x Squid)", end="")
        print(f"  {cpu:7,.0f} for each second of its CPU ({cpu_ratio:.2f} x)")


def show_ceiling(load: Path, mode: str, rounds: int) -> None:
    command = [str(load), "none", mode, str(BULK_MEBIBYTES)]
    seconds = [float(subprocess.check_output(command, stdin=subprocess.DEVNULL)) for _ in range(rounds)]
    print(f"  {'no proxy':10} {BULK_MEBIBYTES / statistics.median(seconds):7,.0f} MiB/s")


def hold_idle(load: Path, peer: Peer) -> None:
    before = peer.resident_megabytes()
    command = [str(load), peer.address, "idle", str(IDLE)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        assert holder.stdout
        holder.stdout.readline()
        during = peer.resident_megabytes()
        holder.communicate()
    result = "lost tunnels" if holder.returncode else f"{during:5.0f} MB resident, from {before:.0f} MB"
    print(f"  {peer.name:10} {result}")


def decision_microseconds(entries: int) -> float:
    texts = [f"10.{n // 256}.{n % 256}.0/24" if n % 2 else f".site{n}.corp.example" for n in range(entries)]
    router = Router(Proxies(https=Proxy.parse("proxy.corp.example:3128")), only=EntrySet(map(parse_entry, texts)))
    last = entries - 1
    hosts = (f"a.site{last - 1}.corp.example", "a.other.corp.example", f"10.{last // 256}.{last % 256}.7", "192.0.2.7")
    destinations = [Destination.parse(host) for host in hosts]
    assert [router.decide(destination).route for destination in destinations] == ["proxy", "direct"] * 2
    runs = timeit.repeat(lambda: list(map(router.decide, destinations)), number=2500, timer=time.process_time)
    return min(runs) / 2500 / len(hosts) * 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    rounds = parser.parse_args().rounds
    hard = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(hard, 65536), hard))
    with contextlib.ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        folder.chmod(0o1777)  # Started by root, Squid writes its logs as another user.
        load = folder / "load"
        build = [program("go"), "build", "-o", str(load), str(Path(__file__).with_name("relay_load.go"))]
        settings = {"CGO_ENABLED": "0", "GOTOOLCHAIN": "local", "GOCACHE": str(LAB / "go/build-cache")}
        subprocess.run(build, env=os.environ | settings, check=True)
        relay = (sys.executable, "-m", "outroute", "relay", "{config}", "--scope=cloud", "--listen=127.0.0.1:{port}")
        commands = {
            "outroute": (RELAY, *relay),
            "squid": (SQUID, program("squid"), "-N", "-n", f"bench{os.getpid()}", "-f", "{config}"),
            "tinyproxy": (TINYPROXY, program("tinyproxy"), "-d", "-c", "{config}"),
        }
        peers = [stack.enter_context(started(name, folder, *command)) for name, command in commands.items()]
        print(f"Bulk, {BULK_MEBIBYTES:,} MiB through one tunnel (goal: 1.5 x Squid)")
        compare(load, peers, "bulk", BULK_MEBIBYTES, "MiB", rounds)
        show_ceiling(load, "bulk", rounds)
        print("The same between ends that copy nothing, and so leave the cores to the proxy")
        compare(load, peers, "lean", BULK_MEBIBYTES, "MiB", rounds)
        show_ceiling(load, "lean", rounds)
        print(f"Opening, {OPENED:,} tunnels from 32 clients, each with a byte echoed (goal: 1 x Squid)")
        compare(load, peers, "open", OPENED, "tunnels", rounds)
        print(f"Memory with {IDLE:,} idle tunnels (goal: 80 MB)")
        for peer in peers:
            hold_idle(load, peer)
    few, many = decision_microseconds(10), decision_microseconds(10_000)
    print(f"A decision: {few:.2f} us with 10 entries, {many:.2f} us with 10,000 ({many / few:.2f} x)")


if __name__ == "__main__":
    main()
