"""Prometheus' text format. Label values must come from closed sets or validated names, since none is escaped."""

from collections.abc import Mapping

CONTENT_TYPE = "text/plain; version=0.0.4"


def labelled(**labels: str) -> str:
    return "{" + ",".join(f'{name}="{value}"' for name, value in labels.items()) + "}" if labels else ""


def family(name: str, kind: str, meaning: str, samples: Mapping[str, float]) -> str:
    """Each sample's key is what follows the name: its labels, after any suffix such as `_bucket`."""
    lines = "".join(f"{name}{key} {value}\n" for key, value in samples.items())
    return f"# HELP {name} {meaning}\n# TYPE {name} {kind}\n{lines}"
