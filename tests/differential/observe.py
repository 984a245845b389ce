"""Run inside a network namespace with no way out: observe.py JOB.json prints who each client connected to.

Every address is local there. Listeners note a client's first connection, and hang up.
"""

import asyncio
import json
import os
import select
import signal
import socket
import subprocess
import sys
import tempfile
import urllib.parse
import urllib.request
import warnings
from pathlib import Path

# The models describe these libraries without their optional SOCKS packages.
sys.modules.update(dict.fromkeys(("socks", "socksio")))

import aiohttp  # noqa: E402
import botocore.awsrequest  # noqa: E402
import botocore.httpsession  # noqa: E402
import botocore.utils  # noqa: E402
import httpx  # noqa: E402
import requests  # noqa: E402
import urllib3.util.connection  # noqa: E402


async def _aiohttp(url):
    async with aiohttp.ClientSession(trust_env=True) as session:
        await session.get(url, ssl=False)


def _botocore(url):
    session = botocore.httpsession.URLLib3Session(verify=False, proxies=botocore.utils.get_environ_proxies(url))
    session.send(botocore.awsrequest.AWSRequest("GET", url).prepare())


PYTHON_CLIENTS = {
    "python-urllib": lambda url: urllib.request.build_opener().open(url),
    "python-requests": lambda url: requests.get(url, verify=False),
    "python-httpx": lambda url: httpx.get(url, verify=False),
    "python-aiohttp": lambda url: asyncio.run(_aiohttp(url)),
    "python-botocore": _botocore,
}


def isolate(hosts, folder):
    links = [name for _, name in socket.if_nameindex()]
    assert "lo" in links and not subprocess.check_output(["ip", "route", "show"]), "this is no empty namespace"
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    subprocess.run(["ip", "route", "add", "local", "default", "dev", "lo"], check=True)
    subprocess.run(["ip", "-6", "route", "add", "local", "default", "dev", "lo"], check=True)
    # Without an address of each family that is not loopback, AI_ADDRCONFIG resolves nothing.
    for address in ("192.0.2.2/32", "2001:db8::2/128"):
        subprocess.run(["ip", "address", "add", address, "dev", "lo"], check=True)
    lines = "".join(f"{address} {name} {name}.\n" for name, address in hosts.items())
    for name, text in (
        ("hosts", lines),
        ("nsswitch.conf", "hosts: files\n"),
        ("resolv.conf", "nameserver 127.0.0.1\n"),
    ):
        (folder / name).write_text(text)
        subprocess.run(["mount", "-n", "--bind", folder / name, f"/etc/{name}"], check=True)


def start(client, command, url, env, log):
    """Fork, so that the Python clients are imported once and still get an environment of their own."""
    if pid := os.fork():
        return pid
    try:
        os.setpgid(0, 0)
        os.dup2(log.fileno(), 1)
        os.dup2(log.fileno(), 2)
        if command:
            parts = urllib.parse.urlsplit(url)
            server = parts.netloc if parts.port else f"{parts.netloc}:{443 if parts.scheme == 'https' else 80}"
            os.execve(command[0], [{"URL": url, "SERVER": server}.get(word, word) for word in command], env)
        os.environ.clear()
        os.environ.update(env)
        warnings.simplefilter("ignore")
        PYTHON_CLIENTS[client](url)
    except BaseException as error:
        os.write(2, repr(error).encode())
    finally:
        os._exit(0)


def accept_all(listeners):
    """The local addresses of the connections that are waiting."""
    reached = []
    while ready := select.select(listeners, [], [], 0)[0]:
        with ready[0].accept()[0] as connection:
            reached.append(connection.getsockname()[0].removeprefix("::ffff:"))
    return reached


def observe(listeners, client, command, url, env):
    with tempfile.TemporaryFile() as log:
        pid = start(client, command, url, env, log)
        exited = os.pidfd_open(pid)
        assert select.select([*listeners, exited], [], [], 120)[0], f"{client} hangs"
        # It has connected or given up. Its own process group ends here, with any helper that it started.
        os.killpg(pid, signal.SIGKILL)
        os.waitpid(pid, 0)
        os.close(exited)
        log.seek(0)
        return {
            "reached": next(iter(accept_all(listeners)), None),
            "output": log.read().decode(errors="replace")[-400:],
        }


def main(path):
    job = json.loads(Path(path).read_text())
    isolate(job["hosts"], Path(path).parent)
    # urllib3 looked for IPv6 before loopback was up.
    urllib3.util.connection.HAS_IPV6 = True
    httpx.Client(verify=False).close()  # It imports much only now.
    # urllib would load the system's certificates in every child.
    context = urllib.request.ssl._create_unverified_context()
    urllib.request.ssl._create_default_https_context = lambda: context
    listeners = [socket.create_server(("::", p), family=socket.AF_INET6, dualstack_ipv6=True) for p in job["ports"]]
    print(json.dumps([observe(listeners, job["client"], job["command"], c["url"], c["env"]) for c in job["cases"]]))


if __name__ == "__main__":
    main(sys.argv[1])
