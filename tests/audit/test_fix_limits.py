"""A fix changes nothing but the setting, and its patch shows nothing else that a Secret holds."""

import base64
import json

import pytest
import yaml

from outroute.node.change import masked_line
from outroute.report.patch import FilePatch
from outroute.sources.inventory import Sources, read_inventory
from outroute.targets.fixes.live import live_commands
from tests.audit.clusters import deployment, kubernetes

FLUX_LABELS = {"helm.toolkit.fluxcd.io/name": "app", "helm.toolkit.fluxcd.io/namespace": "shop"}


def encoded(text):
    return base64.b64encode(text.encode()).decode()


def secret(key, text):
    return kubernetes("Secret", "settings", "shop", data={key: encoded(text)})


def commands(tmp_path, old, new, *others):
    (tmp_path / "objects.yaml").write_text(yaml.safe_dump_all([old, *others]))
    inventory = read_inventory(Sources(files=(str(tmp_path / "objects.yaml"),)))
    return "\n".join(live_commands(json.dumps(old), json.dumps(new), "<context test>", inventory))


@pytest.mark.parametrize("dump", [yaml.safe_dump, json.dumps, lambda data: json.dumps(data, separators=(",", ":"))])
def test_a_patch_hides_the_old_and_the_new_value_of_a_secret(dump):
    texts = [f"-Dhttp.proxyPassword=hunter2 -Dhttp.nonProxyHosts={hosts}" for hosts in ("a", "a|b")]
    old, new = (dump(secret("JAVA_TOOL_OPTIONS", text)) for text in texts)
    shown = FilePatch("secret.yaml", old, new, masked_line).text()
    assert "JAVA_TOOL_OPTIONS" in shown
    assert not any(encoded(text) in shown for text in texts)


def test_a_file_in_a_live_secret_is_not_printed(tmp_path):
    old, new = (secret("value", f"token: abcdef.0123456789abcdef\nNO_PROXY={hosts}\n") for hosts in ("a", "a,b"))
    shown = commands(tmp_path, old, new)
    assert "Secret shop/settings" in shown
    assert "0123456789abcdef" not in shown


@pytest.mark.parametrize(
    ("env", "pointer"),
    [({"NO_PROXY": "localhost"}, "env/NO_PROXY"), ([{"name": "NO_PROXY", "value": "localhost"}], "env/0/value")],
)
def test_another_value_of_a_release_with_the_same_text_is_kept(tmp_path, env, pointer):
    old, new = (deployment({"NO_PROXY": hosts}) for hosts in ("localhost", "localhost,.svc"))
    for each in (old, new):
        each["metadata"]["labels"] = FLUX_LABELS
    spec = {"values": {"database": {"host": "localhost"}, "sqlProxy": {"host": "localhost"}, "env": env}}
    release = kubernetes("HelmRelease", "app", "shop", "helm.toolkit.fluxcd.io/v2", spec=spec)
    shown = commands(tmp_path, old, new, release)
    assert f"/spec/values/{pointer}" in shown
    assert "/host" not in shown


def test_an_apt_fix_leaves_comments_and_other_options(work):
    wrong = '"proxy.corp.example:3128"'
    others = f"// Acquire::http::Proxy {wrong};\nAPT::Note {wrong};\n"
    root = work.tree({"/etc/apt/apt.conf.d/90proxy": f"{others}Acquire::http::Proxy {wrong};\n"})

    work.run("audit", "--root", root, "--fix")

    text = (root / "etc/apt/apt.conf.d/90proxy").read_text()
    assert text == f'{others}Acquire::http::Proxy "http://proxy.corp.example:3128";\n'
