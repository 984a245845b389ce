"""The relay beside cntlm and px, in front of a Squid that wants NTLM: python -m benchmarks.ntlm [--rounds N].

All run in the lab's namespaces. px is expected in $OUTROUTE_LAB/px, a virtual environment with `px-proxy`.
"""

import argparse
import sys
import tempfile
from functools import partial
from pathlib import Path

import yaml

from benchmarks.relay import LAB, Peer, build_load, compare, program
from tests.lab.domain import HOST, PASSWORD, Domain
from tests.lab.node import Node
from tests.support import OUTROUTE, policy_document

BULK_MEBIBYTES, OPENED = 256, 500


def start_peers(node: Node, upstream: str) -> list[Peer]:
    (node.folder / "login").write_text(f"CORP\\alice:{PASSWORD}\n")
    policy = policy_document("containerd", httpsProxy=upstream, credentials={"scheme": "ntlm", "file": "login"})
    (node.folder / "policy.yaml").write_text(yaml.safe_dump(policy))
    commands = {
        "outroute": (*OUTROUTE, "relay", "policy.yaml", "--scope=main", "--listen=127.0.0.1:4000"),
        "cntlm": (
            *(program("cntlm"), "-f", "-c", "/dev/null", "-a", "ntlmv2", "-u", "alice", "-d", "CORP", "-p", PASSWORD),
            *("-l", "127.0.0.1:4001", upstream),
        ),
        "px": (LAB / "px/bin/px", f"--proxy={upstream}", "--auth=NTLM", "--username=CORP\\alice", "--port=4002"),
    }
    peers = []
    for port, (name, command) in enumerate(commands.items(), 4000):
        # Beside Squid, so that it reaches the far end on loopback.
        daemon = node.start(name, *command, env={"PX_PASSWORD": PASSWORD}, outside=True)
        daemon.wait_for(partial(node.is_listening, port, outside=True))
        peers.append(Peer(name, f"127.0.0.1:{port}", node.path(f"/proc/{daemon.pid}")))
    return peers


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    rounds = parser.parse_args().rounds
    if not (LAB / "px/bin/px").exists():
        sys.exit(f"px is missing; run: python3 -m venv {LAB}/px && {LAB}/px/bin/pip install px-proxy")
    with tempfile.TemporaryDirectory() as folder:
        node = Node(folder)
        try:
            squid = Domain(node).squid("ntlm", 3128)
            peers, load = start_peers(node, f"{HOST}:3128"), node.command([build_load(Path(folder))], outside=True)
            print(f"Opening, {OPENED:,} tunnels from 32 clients, each with a byte echoed")
            compare(load, peers, "open", OPENED, "tunnels", rounds)
            print(f"Bulk, {BULK_MEBIBYTES:,} MiB through one tunnel")
            compare(load, peers, "bulk", BULK_MEBIBYTES, "MiB", rounds)
            print("Resident: " + ", ".join(f"{peer.name} {peer.resident_megabytes():.0f} MB" for peer in peers))
            # A peer that went direct to loopback would have had an easy time.
            assert squid.access_log.read_text().count(" 200 ") >= len(peers) * rounds * OPENED
        finally:
            node.close()


if __name__ == "__main__":
    main()
