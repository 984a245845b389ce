"""Whatever a container starts with, and whatever policies come and go."""

from hypothesis import given, settings
from hypothesis import strategies as st

from tests.inject.streams import (
    CREDENTIALS,
    container,
    injected,
    make_ca,
    objects_in,
    pod_policy,
    pod_spec,
    text_of,
    workload,
)
from tests.support import PROXY

REFERENCE = {"valueFrom": {"configMapKeyRef": {"name": "elsewhere", "key": "k"}}}
OWN = {
    "A": [{"value": "1"}],
    "HTTPS_PROXY": [{"value": ""}, {"value": "http://old:1"}, REFERENCE],
    "all_proxy": [{"value": "socks5://old"}],
    "JAVA_TOOL_OPTIONS": [{"value": "-Xmx1g"}, {"value": "-Dhttp.proxyHost=old"}, {"value": ""}, REFERENCE],
    "JAVA_OPTS": [{"value": "-Dhttp.proxyHost=old"}],
    "SSL_CERT_DIR": [{"value": "/mine"}, {"value": ""}, REFERENCE],
    "NODE_EXTRA_CA_CERTS": [{"value": "/mine.pem"}],
}
VARIABLES = st.lists(
    st.sampled_from([{"name": name, **form} for name, forms in OWN.items() for form in forms]),
    unique_by=lambda variable: variable["name"],
    min_size=1,
    max_size=3,
)
POLICIES = st.sampled_from(
    [
        {"scope": {"client": "go"}, "httpProxy": PROXY},
        {"scope": {"client": "java"}},
        {"scope": {"client": "node"}, "trustedCA": {"file": "ca.pem"}},
        {"credentials": CREDENTIALS, "trustedCA": {"file": "ca.pem"}},
        {"scope": {"only": ["github.com"]}, "credentials": CREDENTIALS},
    ]
)


def by_name(text):
    """Each list of a pod in a fixed order, since what stays is left where it stood."""
    deployment, *support = objects_in(text)
    spec = pod_spec(deployment)
    lists = [spec.get("volumes", []), spec["containers"][0].get("env", [])]
    return [sorted(items, key=lambda item: item["name"]) for items in lists], sorted(map(str, support))


def test_the_result_does_not_depend_on_earlier_policies(work):
    make_ca(work)

    @settings(max_examples=settings().max_examples // 2)
    @given(VARIABLES, POLICIES, POLICIES, st.sampled_from([(), ("--replace",)]))
    def check(env, earlier, later, options):
        text = text_of(workload(containers=[container() | {"env": env}]))
        before = injected(work, pod_policy(work, **earlier), text, *options).stdout
        if not options:
            policy = pod_policy(work, **later)
            assert by_name(injected(work, policy, before).stdout) == by_name(injected(work, policy, text).stdout)
            assert by_name(injected(work, work.policy("containerd"), before).stdout) == by_name(text)

    check()
