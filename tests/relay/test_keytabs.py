"""A keytab is kept like a password, and mistakes about one are named."""

import base64

import pytest

from outroute.operator.core.resources import Key
from tests.node.test_collect import collect
from tests.node.trees import NODE
from tests.operator.states import State

KEYTAB = b"\x05\x02" + bytes(range(128, 200))
TEXT = base64.b64encode(KEYTAB).decode()
KERBEROS = {"scheme": "kerberos", "principal": "alice@CORP.EXAMPLE"}
PULLS = {"name": "pulls", "components": ["containerd"], "only": [".outside.example"]}


def test_apply_hides_it_collect_leaves_it_and_it_goes_with_its_scope(work):
    work.write("proxy.keytab", KEYTAB)
    root, policy = work.tree(NODE), work.policy(scopes=[PULLS], credentials=KERBEROS | {"keytab": "proxy.keytab"})
    for options in (["--dry-run"], []):
        result = work.run("apply", policy, "--root", root, *options)
        assert result.exit_code == 0, result.output
        assert TEXT[8:40] not in result.output
    (holder,) = (path for path in root.glob("etc/**/*") if path.is_file() and TEXT.encode() in path.read_bytes())
    assert holder.stat().st_mode & 0o777 == 0o600
    assert TEXT.encode() not in collect(work, root).read_bytes()
    assert work.run("apply", work.policy("containerd"), "--root", root).exit_code == 0
    assert not holder.exists()


def test_the_operator_copies_it_and_follows_a_new_one():
    state = State("ci")
    scope = {"name": "builds", "workloads": {"namespaces": ["ci"]}, "relay": True}
    state.policy(scope, credentials=KERBEROS | {"secretRef": {"name": "keys"}})
    for keytab in (KEYTAB, KEYTAB + b"newer"):
        text = base64.b64encode(keytab).decode()
        state.put("Secret", "outroute-system/keys", data={"keytab": text})
        state.settle()
        copy = state.objects[Key("Secret", "ci", "outroute-login-builds")]["data"]["login"]
        assert base64.b64decode(copy).decode() == f"keytab:alice@CORP.EXAMPLE\n{text}\n"
        assert not any(text in str(data) for key, data in state.objects.items() if key.kind != "Secret")


@pytest.mark.parametrize(
    ("credentials", "said"),
    [
        ({"keytab": "proxy.keytab", "principal": "alice"}, "needs `scheme: kerberos`"),
        ({"scheme": "kerberos", "keytab": "proxy.keytab"}, "needs `principal`"),
        (KERBEROS, "needs `keytab`, `file` or `secretRef`"),
        (KERBEROS | {"keytab": "proxy.keytab", "file": "proxy-login"}, "keep one"),
        (KERBEROS | {"keytab": "proxy-login"}, "is not a keytab"),
        ({"scheme": "kerberos", "file": "windows"}, "write user@REALM"),
        ({"scheme": "kerberos", "file": "proxy.keytab"}, "proxy.keytab"),
        ({"scheme": "negotiate", "file": "proxy-login"}, "'basic', 'ntlm' or 'kerberos'"),
    ],
)
def test_mistakes(work, credentials, said):
    work.write("proxy.keytab", KEYTAB)
    work.write("windows", "CORP\\alice:secret\n")
    policy = work.policy(scopes=[PULLS], credentials=credentials)
    result = work.run("render", policy, "--target", "node", "--out", work.folder / "out")
    assert (result.exit_code, said in result.stderr) == (2, True), result.stderr
