"""A chart's values, read and written as if they were a container's `env`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from outroute.formats.command_line import comma_list
from outroute.formats.untyped import dig, list_at, mapping_at, text_at
from outroute.plan.overlay import is_own_proxy_setting
from outroute.programs.model import Chart
from outroute.targets.editing import Object, put


@dataclass(frozen=True)
class Place:
    """Where a chart takes a program's variables: its `env`, or with `is_dedicated` its values for the proxy."""

    chart: Chart
    is_dedicated: bool

    @property
    def fields(self) -> dict[str, str]:
        chart = self.chart
        paths = {"HTTP_PROXY": chart.http_proxy, "HTTPS_PROXY": chart.https_proxy, "NO_PROXY": chart.no_proxy}
        return {name: path for name, path in paths.items() if path}

    @property
    def paths(self) -> list[str]:
        return list(self.fields.values()) if self.is_dedicated else [self.chart.env]

    @property
    def key(self) -> str:
        return self.paths[0]

    @property
    def is_list(self) -> bool:
        """Helm merges mappings, but a list replaces the one beneath it."""
        return not self.is_dedicated and self.chart.env_form in ("list", "pairs")

    def is_readable(self, values: Object) -> bool:
        """Not so a template in place of a list, say."""
        for keys in (path.split(".") for path in self.paths):
            if not all(isinstance(dig(values, *keys[:depth]), dict | None) for depth in range(len(keys))):
                return False
        held = dig(values, *self.key.split("."))
        if self.is_dedicated or held in (None, [], {}):
            return True
        return isinstance(held, list if self.is_list else dict) and all(v["name"] for v in self.read(values))

    def takes(self, variables: Sequence[Object]) -> bool:
        if self.is_dedicated:
            texts = {variable["name"].upper(): variable.get("value") for variable in variables}
            # Some charts make both proxy variables from one value.
            settings = {(path, texts.get(name)) for name, path in self.fields.items()}
            if texts.keys() - self.fields.keys() or len(settings) > len(set(self.paths)):
                return False
        takes_references = not self.is_dedicated and self.chart.env_form in ("list", "value-map")
        return takes_references or not any("valueFrom" in variable for variable in variables)

    def read(self, values: Object) -> list[Object]:
        if self.is_dedicated:
            texts = {name: ",".join(comma_list(dig(values, *path.split(".")))) for name, path in self.fields.items()}
            return [{"name": name, "value": text} for name, text in texts.items() if text]
        path = self.key.split(".")
        match self.chart.env_form:
            case "list":
                return [mapping_at(item) | {"name": text_at(item, "name")} for item in list_at(values, *path)]
            case "pairs":
                return [{"name": text_at(i, "key"), "value": dig(i, "value")} for i in list_at(values, *path)]
            case "value-map":
                return [{"name": str(name)} | mapping_at(held) for name, held in mapping_at(values, *path).items()]
            case _:
                return [{"name": str(name), "value": value} for name, value in mapping_at(values, *path).items()]

    def write(self, values: Object, variables: Sequence[Object]) -> None:
        if self.is_dedicated:
            texts = {variable["name"]: variable["value"] for variable in variables}
            for name, path in self.fields.items():
                is_list = name == "NO_PROXY" and self.chart.no_proxy_is_list
                put(values, path.split("."), comma_list(texts.get(name)) if is_list else texts.get(name))
            if self.chart.switch:
                put(values, self.chart.switch.split("."), bool(variables))
            return
        keys = self.key.split(".")
        held = dig(values, *keys)
        # What has not changed stays as it was written.
        items = held.values() if isinstance(held, dict) else held or ()
        written = list(zip(self.read(values), items, strict=True))
        new = [next((item for old, item in written if old == v), None) or self._item(v) for v in variables]
        put(values, keys, new if self.is_list else {v["name"]: item for v, item in zip(variables, new, strict=True)})

    def _item(self, variable: Object) -> Any:
        match self.chart.env_form:
            case "list":
                return variable
            case "pairs":
                return {"key": variable["name"], "value": variable["value"]}
            case "value-map":
                return {key: value for key, value in variable.items() if key != "name"}
            case _:
                return variable["value"]


def places_of(chart: Chart) -> list[Place]:
    """The one to prefer comes first."""
    places = [Place(chart, False)] if chart.env else []
    return places + ([Place(chart, True)] if chart.http_proxy or chart.https_proxy else [])


def shared_env(envs: list[list[Object]]) -> list[Object] | None:
    """One `env` for programs that share it. They may differ only in the names that they bypass."""
    joined = []
    for variables in zip(*envs, strict=False):
        if variables[0]["name"].upper() == "NO_PROXY" and all("value" in variable for variable in variables):
            words = (word for variable in variables for word in str(variable["value"]).split(","))
            joined.append(variables[0] | {"value": ",".join(dict.fromkeys(words))})
        elif all(variable == variables[0] for variable in variables):
            joined.append(variables[0])
        else:
            return None
    return joined


def proxy_settings_in(values: Any) -> Iterator[str]:
    """The names of proxy variables, and of values such as `httpsProxy`, that are set anywhere in a chart's values."""
    if isinstance(values, list):
        for item in values:
            yield from proxy_settings_in(item)
    elif isinstance(values, dict):
        named = {text_at(values, "name") or text_at(values, "key"): values.get("value") or values.get("valueFrom")}
        for key, value in (values | named).items():
            name = str(key).replace("Proxy", "_proxy")
            if value and not isinstance(value, bool) and is_own_proxy_setting(name, str(value)):
                yield str(key)
            yield from proxy_settings_in(value)
