"""Coverage-guided fuzzing of the parsers, with atheris: python -m tests.coverage_fuzzer GROUP [SECONDS OF CPU]

Each input goes to every parser of the group. Only the errors that a parser documents may come out of it.
"""

import io
import json
import ssl
import sys
import tarfile
import time
from contextlib import suppress
from pathlib import Path

import atheris
import yaml

with atheris.instrument_imports(include=["outroute"]):
    from outroute import redaction
    from outroute.cluster.inventory import take_inventory
    from outroute.cluster.manifest import manifests_of
    from outroute.errors import InputError
    from outroute.formats import (
        assignments,
        certificates,
        command_line,
        environment_file,
        expansion,
        gcfg,
        java_options,
        managed_block,
        multipart,
        package_config,
        shell_script,
        systemd_unit,
    )
    from outroute.formats.splice import splice
    from outroute.formats.splice_patches import same
    from outroute.formats.text import decode, decode_chunks
    from outroute.formats.yaml_documents import load_documents, stream_documents
    from outroute.plan.pac_samples import rules_in
    from outroute.relay.failures import Failure
    from outroute.relay.messages import Body, parse_response
    from outroute.routing.destination import Destination
    from outroute.routing.entries import parse_entry
    from outroute.routing.proxies import Proxy
    from outroute.sources.archive import read_archive
    from outroute.sources.logs import Logs, add_logs
    from outroute.symptoms.explanation import explain_all
    from tests.relay import test_fuzz as requests

REPOSITORY = Path(__file__).parent.parent
CORPUS = REPOSITORY / "build/fuzz"
NODE_FILES = yaml.safe_load((REPOSITORY / "tests/sources/seeds/node.yaml").read_text())


def documents(data):
    with suppress(InputError):
        for manifest in manifests_of(stream_documents(decode_chunks([data[:40], data[40:]], "f"), "f")):
            assert manifest.location.at("spec", "clusterIP").line >= 1
    with suppress(InputError):
        text = decode(data, "f") + "\n"
        values = [document.data for document in load_documents(text, "f")]
        wanted = [
            value | {"env": [{"name": "A", "value": "b\nc"}]} if type(value) is dict else value for value in values
        ]
        edited = splice(text, wanted, file="f").text
        assert same([document.data for document in load_documents(edited, "f")], wanted)


def document_seeds():
    objects = list(yaml.safe_load_all((REPOSITORY / "tests/sources/seeds/objects.yaml").read_text()))
    yield from (dump(item).encode() for item in objects for dump in (yaml.safe_dump, json.dumps))
    yield b"a: &x {b: |\n  c\n}\n<<: *x\n---\nkind: List\nitems:\n- &y [1] # c\n- *y\nd: >+\n e\n\n"


def settings(data):
    text = data.decode(errors="surrogateescape")
    for parse in (
        systemd_unit.parse_unit,
        systemd_unit.split_words,
        environment_file.parse_environment_file,
        environment_file.parse_etc_environment,
        package_config.parse_apt_conf,
        package_config.parse_dnf_conf,
        shell_script.parse_script,
        gcfg.parse_gcfg,
        assignments.intended_variables,
        managed_block.block_lines,
        java_options.without_proxy_options,
        redaction.printable,
        redaction.mask_url,
    ):
        list(parse(text))
    command_line.parse_flags(text.split())
    systemd_unit.expand_specifiers(text, {"n": "a"})
    for syntax in (expansion.SYSTEMD, expansion.KUBELET):
        expansion.expand(text, syntax, {"A": "b"}.get)
    for parse in (java_options.split_options, parse_entry, Destination.parse, Destination.parse_loosely, Proxy.parse):
        with suppress(ValueError):
            parse(text)


def setting_seeds():
    yield from (text.encode() for text in NODE_FILES.values() if isinstance(text, str))
    yield from (b"http://a:b@[::1]:80/", b"*.a.example:80", b"10.0.0.0/8", b'[Global "a"]\nb = "c" ; d')
    yield b"cat <<EOF | tee -a /a\nb=$(A) ${A}\nEOF\nexport a='b'; echo -e c > /d"


def containers(data):
    """Certificates, MIME user data and a node's archive."""
    with suppress(ValueError):
        certificates.hashed_files(certificates.parse_certificates(ssl.DER_cert_to_PEM_cert(data)))
    certificates.issuer_of(data)
    with suppress(ValueError):
        certificates.parse_certificates(data.decode("latin-1"))
    with suppress(ValueError):
        multipart.parse_parts(data.decode(errors="replace"))
    (CORPUS / "archive").write_bytes(data)
    with suppress(InputError):
        read_archive(CORPUS / "archive").read("/etc/environment")


def container_seeds():
    yield from ssl.create_default_context().get_ca_certs(binary_form=True)[:10]
    yield multipart.write_parts([multipart.make_part("a", "text/cloud-config", "#cloud-config\n")]).encode()
    for mode in ("w", "w:gz"):
        with tarfile.open(fileobj=(packed := io.BytesIO()), mode=mode) as archive:
            for name in ("run/outroute/format", "etc/environment", "run/outroute/complete"):
                (member := tarfile.TarInfo(name)).size = 2
                archive.addfile(member, io.BytesIO(b"1\n"))
        yield packed.getvalue()[:4096]


def messages(data):
    """The relay's requests, which h11 must read as the relay does, and its responses."""
    # The relay passes raw UTF-8 on, which h11 refuses.
    as_ascii = data.decode("ascii", errors="ignore").encode()
    requests.test_what_is_forwarded_reads_as_that_one_request.hypothesis.inner_test(as_ascii)
    requests.test_the_split_into_packets_changes_nothing.hypothesis.inner_test(data, len(data) % 7 + 1)
    head, _, body = data.partition(b"\r\n\r\n")
    for method in (b"GET", b"CONNECT"):
        with suppress(Failure):
            Body(parse_response(head + b"\r\n\r\n", method)).decode(body)


def message_seeds():
    yield from requests.SEEDS
    yield b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\nA: b\r\n c\r\n\r\nhi"
    yield b"HTTP/1.0 407\r\nTransfer-Encoding: chunked\r\n\r\n2;a=b\r\nhi\r\n0\r\nA: b\r\n\r\n"


def evidence(data):
    """Error messages, access logs, and the rules in a PAC file."""
    text = data.decode(errors="replace")
    explain_all(text.split("\n"))
    rules_in(text, [])
    (CORPUS / "access.log").write_bytes(data)
    with suppress(InputError):
        add_logs(take_inventory([], [], None), Logs((str(CORPUS / "access.log"),), (), "app", (), lambda _: None))


def evidence_seeds():
    yield b"1700000000.000 5 10.0.0.1 TCP_DENIED/403 9 CONNECT a.example:443 - HIER_NONE/- text/html\n"
    yield b'10.0.0.1 - - [01/Jan/2030:00:00:00 +0000] "GET http://a.example/ HTTP/1.1" 200 9 "-" "curl" TCP_MISS\n'
    yield b'client=127.0.0.1:5 method=CONNECT status=200 destination=a.example:443 route=proxy reason="a"\n'
    yield b"#Fields: date time c-ip sc-status cs-method cs-host cs-uri-port\n2030-01-01 00:00:00 ::1 407 GET a 80\n"
    yield b'{"src": "10.0.0.1", "url": "https://a.example", "status": 200, "time": 1700000000}\n'
    yield b'Get "https://a.svc:443/x?y": proxyconnect tcp: dial tcp 10.0.0.1:3128: connect: connection refused\n'
    yield b'{"msg": "Post https://10.96.0.1/api: Forbidden"}\ncurl: (56) CONNECT tunnel failed, response 407\n'
    yield b'if (shExpMatch(host, "*.a.example") || isInNet(host, "10.0.0.0", "255.0.0.0") || /^a\\./.test(host))'


GROUPS = {
    "messages": (messages, message_seeds),
    "evidence": (evidence, evidence_seeds),
    "documents": (documents, document_seeds),
    "settings": (settings, setting_seeds),
    "containers": (containers, container_seeds),
}


def main(group, seconds="600"):
    parse, seeds = GROUPS[group]
    (corpus := CORPUS / group).mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(seeds()):
        (corpus / f"seed-{number}").write_bytes(seed)

    def run(data):
        if time.process_time() > int(seconds):
            sys.exit(0)
        parse(data)

    atheris.Setup([sys.argv[0], str(corpus), "-max_len=4096", "-timeout=120", f"-artifact_prefix={corpus}-"], run)
    atheris.Fuzz()


if __name__ == "__main__":
    main(*sys.argv[1:])
