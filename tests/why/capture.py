"""Make real clients fail against real Squid, and print what they say: `python -m tests.why.capture [CLIENT...]`.

The output is `lab_errors.jsonl`. Everything runs in a pretend node, which has no link to the real network.
"""

import json
import re
import sys
import tempfile
from contextlib import closing
from pathlib import Path
from urllib.parse import urlsplit

from tests.lab.node import OUTSIDE_ADDRESS, Node
from tests.lab.programs import need
from tests.lab.squid import Squid

HOST, PROXY = "app.outside.example", "http://proxy.corp.example"
# The cause, the proxy that the client is given, and the URL that it is asked for.
FAULTS = (
    ("denied", f"{PROXY}:3128", "https://blocked.outside.example"),
    ("denied", f"{PROXY}:3128", "http://blocked.outside.example"),
    ("credentials", f"{PROXY}:3129", f"https://{HOST}"),
    ("credentials", f"{PROXY}:3129", f"http://{HOST}"),
    ("proxy-cannot-reach", f"{PROXY}:3128", f"https://{HOST}:8443"),
    ("proxy-unreachable", f"{PROXY}:8000", f"https://{HOST}"),
    ("proxy-unreachable", "http://gateway.corp.example:8000", f"https://{HOST}"),
    ("proxy-unreachable", "http://10.9.9.9:8000", f"https://{HOST}"),
    ("untrusted-ca", f"{PROXY}:3128", f"https://{HOST}"),
    ("https-on-plain-proxy", "https://proxy.corp.example:3128", f"https://{HOST}"),
    ("direct-blocked", None, f"https://{HOST}"),
    ("direct-blocked", None, "https://routed.outside.example"),
)
# Where the client does not meet the fault, or prints the same for every fault.
SKIPPED = {
    "ruby": ("https-on-plain-proxy",),
    "busybox": ("https-on-plain-proxy", "untrusted-ca"),
    "grpcurl": ("https-on-plain-proxy", "denied", "credentials"),
    "botocore": ("proxy-cannot-reach",),
}
RUBY = "u = URI(ARGV[0]); Net::HTTP.get_response(u).value"
BOTOCORE = """
import sys, botocore.config, botocore.session
config = botocore.config.Config(retries={"total_max_attempts": 1}, connect_timeout=5)
keys = {"aws_access_key_id": "a", "aws_secret_access_key": "b"}
client = botocore.session.Session().create_client("sts", "eu-west-1", endpoint_url=sys.argv[1], config=config, **keys)
try:
    client.get_caller_identity()
except Exception as error:
    sys.exit(f"{type(error).__name__}: {str(error)[:300]}")
"""


def commands(url):
    parts = urlsplit(url)
    server = f"{parts.hostname}:{parts.port or 443}"
    add_on = lambda name: need(name, "add-on-clients")  # noqa: E731
    dotnet = f"try {{ [Net.Http.HttpClient]::new().GetStringAsync('{url}').Result }} catch {{ throw }}"
    dotnet = dotnet.replace(".Result", ".GetAwaiter().GetResult()").replace("throw", "$_.Exception.ToString()")
    dnf = ("--disablerepo=*", f"--repofrompath=r,{url}/rpm", "--releasever=9", "--setopt=retries=1", "makecache")
    return {
        "ruby": [need("ruby"), "-rnet/http", "-e", RUBY, url],
        "open-uri": [need("ruby"), "-ropen-uri", "-e", "URI.open(ARGV[0])", url],
        "busybox": [need("busybox"), "wget", "-O-", url],
        "curl-7.85": [need("curl", "curl-7.85"), "-fsS", url],
        "dnf": [need("dnf"), *dnf],
        "helm": [need("helm", "helm4"), "repo", "add", "r", url],
        "helm-oci": [need("helm", "helm4"), "pull", f"oci://{server}/chart", "--version=1.0.0"],
        "uv": [add_on("uv"), "pip", "install", "-qn", "--target=x", "-p", sys.executable, "--index-url", url, "tool"],
        "grpcurl": [add_on("grpcurl"), "-connect-timeout=3", server, "list"],
        "dotnet": [add_on("pwsh"), "-NoProfile", "-Command", dotnet],
        "botocore": [sys.executable, "-c", BOTOCORE, url],
    }


def main(wanted):
    with tempfile.TemporaryDirectory() as folder, closing(Node(folder)) as node:
        node.run("sh", "-c", "echo 198.51.100.7 routed.outside.example >>/etc/hosts")
        node.serve("backend", OUTSIDE_ADDRESS, 443, node.certificate("private-ca", f"DNS:{HOST}"), outside=True)
        Squid(node, [HOST])
        Squid(node, [HOST], password="secret", port=3129)
        for cause, proxy, url in FAULTS:
            env = dict.fromkeys(("http_proxy", "https_proxy", "HTTPS_PROXY"), proxy) if proxy else {}
            env |= {"UV_HTTP_RETRIES": "0", "POWERSHELL_TELEMETRY_OPTOUT": "1", "POWERSHELL_UPDATECHECK": "Off"}
            for client, command in commands(url).items():
                if client in (wanted or [client]) and cause not in SKIPPED.get(client, ()):
                    said = node.run(need("timeout"), "40", *command, env=env, check=False)
                    lines = (said.stdout + said.stderr).splitlines()
                    text = "\n".join(line for line in lines if line.strip() and not re.match(r"\s+(at|from) ", line))
                    text = re.sub(
                        r"(?<![\w:/.])/(?:[\w.-]+/)+([\w.-]+\.rb)", r"\1", text.replace(str(Path(folder)), "")
                    )
                    print(json.dumps({"client": client, "cause": cause, "proxy": proxy, "text": text}), flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
