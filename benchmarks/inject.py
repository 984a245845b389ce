"""`outroute inject` beside `kubectl set env --local`, which also adds variables but drops comments and order.

Run from the repository's root: python -m benchmarks.inject [DEPLOYMENTS]
"""

import resource
import subprocess
import sys

from tests.lab.programs import need
from tests.support import OUTROUTE, PROXY, REPOSITORY

EXAMPLES = REPOSITORY / "examples/inject"


def cpu_seconds(command, text):
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    output = subprocess.run(command, input=text, stdout=subprocess.PIPE, text=True, check=True).stdout
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    assert output.count("HTTPS_PROXY\n") == text.count("kind: Deployment")
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main(count):
    one = (EXAMPLES / "kustomize/runner.yaml").read_text()
    text = "---\n".join(one.replace("runner", f"runner-{number}") for number in range(count))
    variables = [f"{name}={PROXY}" for name in ("HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy")]
    peer = cpu_seconds([need("kubectl"), "set", "env", "--local", "-f", "-", "-o", "yaml", *variables], text)
    ours = cpu_seconds([*OUTROUTE, "inject", EXAMPLES / "policy.yaml", "--namespace", "ci"], text)
    print(f"{count:,} Deployments: outroute {ours:.2f} s of CPU, kubectl {peer:.2f} s, ratio {ours / peer:.1f}")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 2000)
