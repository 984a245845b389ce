"""Real lines from the lab's clients, and the wordings of programs that the lab lacks."""

import json
import re
from pathlib import Path
from typing import get_args

import pytest
import yaml

from outroute.probe.verdicts import Verdict
from outroute.routing.destination import Destination
from outroute.symptoms import patterns
from outroute.symptoms.explanation import explain_all

HERE = Path(__file__).parent
NO_ANSWER = ("dns-failure", "destination-unreachable", "timeout")
RIGHT = {
    "denied": {("destination-denied", "proxy")},
    "credentials": {("password-refused", "proxy")},
    "proxy-unreachable": {("proxy-unreachable", "proxy"), ("proxy-unreachable", "error")},
    "https-on-plain-proxy": {("plain-http-proxy", "proxy")},
    "untrusted-ca": {("untrusted-ca", "proxy"), ("untrusted-ca", "unknown")},
    "proxy-cannot-reach": {(verdict, "proxy") for verdict in NO_ANSWER},
    "direct-blocked": {(verdict, "direct") for verdict in NO_ANSWER},
}
NAMED = "http://gw.corp.example:8080"
PROXIES = {"none": [None], "named": [NAMED], "tls": ["https://gw.corp.example:8080"], "both": [None, NAMED]}
CAPTURED = [json.loads(line) for line in (HERE / "lab_errors.jsonl").read_text().splitlines()]
WRITTEN = [
    (cause, proxy, text)
    for cause, by_proxy in yaml.safe_load((HERE / "wordings.yaml").read_text()).items()
    for kind, texts in by_proxy.items()
    for proxy in PROXIES[kind]
    for text in texts
]


def diagnose(text, proxy):
    errors = explain_all(text.splitlines(), proxy and Destination.parse(proxy))
    return [(each.verdict, each.route) for error in errors for each in error.diagnoses], errors


@pytest.mark.parametrize("line", CAPTURED, ids=lambda line: f"{line['client']}-{line['cause']}")
def test_a_real_clients_error_is_one_error_with_its_cause(line):
    found, errors = diagnose(line["text"], line["proxy"])
    assert len(errors) == 1 and len(found) <= 3
    assert RIGHT[line["cause"]] & set(found)


@pytest.mark.parametrize(("cause", "proxy", "text"), WRITTEN, ids=lambda value: str(value)[:40])
def test_a_wording_gets_its_cause(cause, proxy, text):
    found, _ = diagnose(text.removeprefix("? "), proxy)
    if cause == "unrelated":
        assert found == []
    else:
        assert RIGHT[cause] & set(found[: 3 if text.startswith("? ") else 1])


def test_every_pattern_is_sound():
    assert set(get_args(patterns.Verdict)) <= {verdict.value for verdict in Verdict}
    for pattern in patterns.patterns():
        assert all(word == word.lower() for word in pattern.words), pattern
        assert bool(pattern.because) == (pattern.means == "unrelated"), pattern
        patterns.compiled(pattern.match)
        # Two open-ended runs of anything are what makes a pattern run away.
        assert not re.search(r"(?<!\\)(\.|\\S|\])[*+]", pattern.match), pattern
