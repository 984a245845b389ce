"""Past each limit comes a refusal, in a process whose memory and CPU time are capped."""

import resource
import subprocess

import pytest

from tests.support import OUTROUTE

MEMORY_BYTES, CPU_SECONDS = 512 * 2**20, 20
POD = "kind: Pod\napiVersion: v1\n"


def run_capped(*arguments, stdin=subprocess.DEVNULL):
    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (MEMORY_BYTES, MEMORY_BYTES))
        resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS))

    return subprocess.run([*OUTROUTE, *arguments], stdin=stdin, capture_output=True, text=True, preexec_fn=cap)


def chain(link):
    return POD + "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} {link(f'*a{n}')}\n" for n in range(30))


PAST_A_LIMIT = {
    "a billion laughs": (lambda: chain(lambda alias: f"[{f'{alias},' * 9}]"), "aliases that expand"),
    "aliases of a long text": (lambda: f"{POD}a: &a {'x' * 2**20}\nb: [{'*a,' * 9999}]", "aliases that expand"),
    "depth through aliases": (lambda: chain(lambda alias: "[" * 50 + alias + "]" * 50), "nests deeper"),
    "deep YAML": (lambda: f"{POD}a: {'[' * 3_000_000}", "nests deeper"),
    "deep JSON": (lambda: '{"a":' * 1_000_000, "nests deeper"),
    "deep JSON that parses": (lambda: '{"kind":"Pod",' + " " * 2**21 + f'"a":{"[" * 400}{"]" * 400}}}', "nests deeper"),
    "a long number": (lambda: f'{{"kind": "Pod", "a": {"1" * 2**21}}}', "number is too long"),
    "a huge YAML object": (lambda: f"{POD}a: {'x' * 2**25}", "object of over 16 MiB"),
    "a huge JSON object": (lambda: f'{{"items": [{{"a": "{"x" * 2**25}"}}]}}', "object of over 16 MiB"),
}


@pytest.mark.parametrize("name", PAST_A_LIMIT)
def test_manifests_past_a_limit(work, name):
    make, cause = PAST_A_LIMIT[name]
    path = work.write("big.yaml", make().encode())
    result = run_capped("audit", "-f", path)
    path.unlink()
    assert (result.returncode, result.stdout) == (2, ""), result.stderr[-500:]
    assert "big.yaml" in result.stderr and cause in result.stderr


@pytest.mark.parametrize(
    ("command", "cause"),
    [("audit -f -", "object of over"), ("plan -", "is larger than"), ("inject POLICY", "is larger than")],
)
def test_input_without_an_end(work, command, cause):
    arguments = [work.policy("containerd") if word == "POLICY" else word for word in command.split()]
    with subprocess.Popen(["yes", "# and more " * 20], stdout=subprocess.PIPE) as source:
        result = run_capped(*arguments, stdin=source.stdout)
    assert result.returncode == 2 and cause in result.stderr, result.stderr[-500:]


def test_too_many_objects(work, monkeypatch):
    monkeypatch.setattr("outroute.cluster.reduction.MAX_OBJECTS", 10)
    assert work.run("audit", "-f", "-", input="kind: Thing\n---\n" * 10).exit_code == 0
    result = work.run("audit", "-f", "-", input="kind: Thing\n---\n" * 11)
    assert result.exit_code == 2 and "over 10 distinct objects" in result.stderr
