"""kops' `egressProxy`: one plain proxy for nearly everything on every machine."""

import json
from collections.abc import Iterator
from dataclasses import replace

from outroute.analysis.findings import Finding
from outroute.cluster.discovery.kops import EGRESS_RECORD, egress_path, own_excludes
from outroute.cluster.manifest import Manifest
from outroute.formats.command_line import comma_list
from outroute.formats.untyped import dig, mapping_at, text_at, texts_at
from outroute.plan.grants import Grant
from outroute.policy.values import is_placeholder
from outroute.routing.destination import bracketed
from outroute.targets.editing import Edit, Object, put
from outroute.targets.limits import limit
from outroute.targets.one_setting import OneSetting

# nodeup's script holds the list four times, and has about this much of EC2's 16 KB to spare.
_EXCLUDES_LIMIT = 2500


def users_egress(manifest: Manifest) -> Object:
    """egressProxy without outroute's part of it."""
    egress = mapping_at(manifest.data, *egress_path(manifest))
    try:
        record = json.loads(text_at(manifest.data, *EGRESS_RECORD))
    except (ValueError, RecursionError):
        return egress
    ours = set(texts_at(record, "added"))
    excludes = ",".join(entry for entry in comma_list(egress.get("excludes")) if entry not in ours)
    restored = {"httpProxy": dig(record, "httpProxy"), "excludes": excludes}
    return {key: value for key, value in restored.items() if value}


def restore_egress(manifest: Manifest, changed: Object) -> None:
    if dig(manifest.data, *EGRESS_RECORD):
        own = users_egress(manifest)
        put(changed, egress_path(manifest), own if own.get("httpProxy") else None)
        put(changed, EGRESS_RECORD, None)


def write_egress(manifest: Manifest, changed: Object, setting: OneSetting, edit: Edit) -> None:
    own, grant = users_egress(manifest), setting.grant
    proxy = grant.scope.proxies.https or grant.scope.proxies.http
    assert proxy is not None
    # kops' own entries are written out, since it drops one that is a substring of another.
    wanted = list(dict.fromkeys((*setting.words, *(e for e in own_excludes(manifest) if not is_placeholder(e)))))
    kept = comma_list(own.get("excludes"))
    added = [entry for entry in wanted if entry not in kept]
    server = {"host": bracketed(proxy.server.host), "port": proxy.server.port}
    excludes = ",".join(kept + added)
    put(changed, egress_path(manifest), {"httpProxy": server, "excludes": excludes})
    record = {"added": added} | ({"httpProxy": own["httpProxy"]} if own.get("httpProxy") else {})
    put(changed, EGRESS_RECORD, json.dumps(record, separators=(",", ":")))

    edit.findings += [*setting.findings, *_limits(grant, excludes)]
    if foreign := [entry for entry in kept if entry not in wanted]:
        edit.notes.append(
            f"Cluster {manifest.name}: kept in `excludes`, though not in the policy: {', '.join(foreign)}."
        )
    if dig(manifest.data, *egress_path(manifest), "httpProxy") not in (None, server):
        edit.notes.append(f"Cluster {manifest.name}: egressProxy now names the policy's proxy, {proxy.url()}.")


def _limits(grant: Grant, excludes: str) -> Iterator[Finding]:
    proxies = grant.scope.proxies
    if proxies.http and proxies.https and proxies.http != proxies.https:
        yield limit(grant, "kops has one proxy for http and https.", "Make httpProxy and httpsProxy the same.")
    elif not (proxies.http and proxies.https):
        unset = "httpsProxy" if proxies.http else "httpProxy"
        message = f"kops has one proxy for http and https, so it sets the one that the policy leaves out ({unset})."
        yield limit(grant, message, f"Set `{unset}` to the same proxy to accept that.", is_error=False)
    if proxies.has_tls:
        yield limit(grant, "kops speaks only plain HTTP to a proxy.", "Name an http:// port of the proxy.")
    if len(excludes) > _EXCLUDES_LIMIT:
        message = f"`excludes` takes {len(excludes):,} bytes, and kops writes it four times into 16 KB of user data."
        yield replace(limit(grant, message, "Use domains and ranges in place of single hosts."), rule="list-too-long")


def kept_findings(manifest: Manifest) -> list[Finding]:
    """For an egressProxy of the user's that no scope takes over."""
    message = "egressProxy stays as you wrote it, and gives its proxy to the machines and the control plane."
    fix = "Add `bootstrap` to a scope to have it mended (kops omits `.svc`), or remove it."
    return [
        Finding(
            "unscoped-settings",
            "warning",
            "bootstrap",
            message,
            fix,
            None,
            manifest.location.at(*egress_path(manifest)),
        )
    ]
