"""The relay beside Squid, tinyproxy, HAProxy and no proxy: python -m benchmarks.relay [--rounds N].

Each proxy tunnels straight to a local server and logs each connection to a file. They take turns
within every round, and the median round counts. Needs Linux, and the lab's programs.
HAProxy, in TCP mode, parses nothing; it and no proxy at all show the limits.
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
HAPROXY = """
global
  nbthread 1
  maxconn 5500
  log stdout format raw local0
listen tunnel
  mode tcp
  log global
  option tcplog
  option splice-request
  option splice-response
  timeout connect 10s
  timeout client 10m
  timeout server 10m
  bind 127.0.0.1:{port}
  server far-end FAR_END
"""


@dataclass
class Peer:
    name: str
    address: str
    process: Path | None  # Its folder in /proc.
    far_end: tuple[str, ...] = ()  # Where a proxy in TCP mode leads.

    def cpu_seconds(self) -> float:
        ticks = sum(
            sum(map(int, (each / "stat").read_text().rpartition(")")[2].split()[11:15])) for each in self.tree()
        )
        return ticks / os.sysconf("SC_CLK_TCK")

    def resident_megabytes(self) -> float:
        return sum(int((each / "statm").read_text().split()[1]) for each in self.tree()) * resource.getpagesize() / 1e6

    def tree(self) -> list[Path]:
        processes = [self.process] if self.process else []
        for each in processes:
            with contextlib.suppress(OSError):
                processes += [each.parent / pid for pid in (each / "task" / each.name / "children").read_text().split()]
        return processes


def program(name: str) -> str:
    return shutil.which(name, path=PATH) or sys.exit(f"{name} is missing; `make lab` installs it")


@contextlib.contextmanager
def started(name: str, folder: Path, config: str, *command: str) -> Iterator[Peer]:
    port = free_port()
    values = {"port": port, "folder": folder, "config": folder / f"{name}.conf"}
    (folder / f"{name}.conf").write_text(config.format(**values))
    with (folder / f"{name}.log").open("w") as log:
        process = subprocess.Popen([word.format(**values) for word in command], stdout=log, stderr=log)
    try:
        while not is_listening(port):
            if process.poll() is not None:
                sys.exit(f"{name} did not start:\n{(folder / f'{name}.log').read_text()}")
            time.sleep(0.1)
        yield Peer(name, f"127.0.0.1:{port}", Path(f"/proc/{process.pid}"))
    finally:
        process.kill()
        process.wait()


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


def build_load(folder: Path) -> str:
    build = [program("go"), "build", "-o", str(folder / "load"), str(Path(__file__).with_name("relay_load.go"))]
    settings = {"CGO_ENABLED": "0", "GOTOOLCHAIN": "local", "GOCACHE": str(LAB / "go/build-cache")}
    subprocess.run(build, env=os.environ | settings, check=True)
    return str(folder / "load")


def is_listening(port: int) -> bool:
    with socket.socket() as sock:
        return sock.connect_ex(("127.0.0.1", port)) == 0


def compare(load: list[str], peers: list[Peer], mode: str, count: int, unit: str, rounds: int) -> None:
    """The ratios are to the second peer."""
    base = peers[1].name
    by_clock: dict[str, list[float]] = {peer.name: [] for peer in peers}
    by_cpu: dict[str, list[float]] = {peer.name: [] for peer in peers}
    for turn in range(rounds):
        for peer in peers[turn % len(peers) :] + peers[: turn % len(peers)]:
            before = peer.cpu_seconds()
            command = [*load, peer.address, mode, str(count), *peer.far_end]
            seconds = subprocess.check_output(command, stdin=subprocess.DEVNULL)
            by_clock[peer.name].append(count / float(seconds))
            by_cpu[peer.name].append(count / max(peer.cpu_seconds() - before, 0.01))
    for name in by_clock:
        clock, cpu = (statistics.median(rates[name]) for rates in (by_clock, by_cpu))
        clock_ratio, cpu_ratio = (
            statistics.median(own / other for own, other in zip(rates[name], rates[base], strict=True))
            for rates in (by_clock, by_cpu)
        )
        print(f"  {name:10} {clock:7,.0f} {unit}/s ({clock_ratio:.2f} x {base})", end="")
        print(f"  {cpu:7,.0f} for each second of its CPU ({cpu_ratio:.2f} x)" if name != "no proxy" else "")


def hold_idle(load: list[str], peer: Peer) -> None:
    before = peer.resident_megabytes()
    command = [*load, peer.address, "idle", str(IDLE), *peer.far_end]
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
        load, far_end = [build_load(folder)], f"127.0.0.1:{free_port()}"
        relay = (sys.executable, "-m", "outroute", "relay", "{config}", "--scope=cloud", "--listen=127.0.0.1:{port}")
        commands = {
            "outroute": (RELAY, *relay),
            "squid": (SQUID, program("squid"), "-N", "-n", f"bench{os.getpid()}", "-f", "{config}"),
            "tinyproxy": (TINYPROXY, program("tinyproxy"), "-d", "-c", "{config}"),
            "haproxy": (HAPROXY.replace("FAR_END", far_end), program("haproxy"), "-db", "-f", "{config}"),
        }
        peers = [stack.enter_context(started(name, folder, *command)) for name, command in commands.items()]
        peers[-1].far_end = (far_end,)
        subprocess.run([*load, peers[0].address, "open", "1"], stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL)
        print(f"Up to a first tunnel: {peers[0].cpu_seconds():.2f} s of CPU, {peers[0].resident_megabytes():.1f} MB")
        peers.append(Peer("no proxy", "none", None))
        print(f"Bulk, {BULK_MEBIBYTES:,} MiB through one tunnel")
        compare(load, peers, "bulk", BULK_MEBIBYTES, "MiB", rounds)
        print("The same between ends that copy nothing, and so leave the cores to the proxy")
        compare(load, peers, "lean", BULK_MEBIBYTES, "MiB", rounds)
        print(f"Opening, {OPENED:,} tunnels from 32 clients, each with a byte echoed")
        compare(load, peers, "open", OPENED, "tunnels", rounds)
        print(f"Memory with {IDLE:,} idle tunnels")
        for peer in peers[:-1]:
            hold_idle(load, peer)
    few, many = decision_microseconds(10), decision_microseconds(10_000)
    print(f"A decision: {few:.2f} us with 10 entries, {many:.2f} us with 10,000 ({many / few:.2f} x)")


if __name__ == "__main__":
    main()
