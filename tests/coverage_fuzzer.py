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
    from outroute.routing.destination import Destination
    from outroute.routing.entries import parse_entry
    from outroute.routing.proxies import Proxy
    from outroute.sources.archive import read_archive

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


GROUPS = {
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
