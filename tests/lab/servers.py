"""Stand-ins for the far end of a call. Run inside a node: servers.py ROLE ADDRESS PORT [CERTIFICATE]."""

import gzip
import hashlib
import io
import json
import platform
import ssl
import sys
import tarfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path


class Backend(BaseHTTPRequestHandler):
    """A webhook that admits everything; to any GET, an aggregated API or a kubelet."""

    def reply(self, body, kind="application/json", headers=()):
        self.send_response(200)
        for name, value in (("Content-Type", kind), ("Content-Length", len(body)), *headers):
            self.send_header(name, str(value))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    def do_GET(self):
        api = {"kind": "APIResourceList", "apiVersion": "v1", "groupVersion": "agg.example.com/v1", "resources": []}
        self.reply(json.dumps(api).encode())

    def do_HEAD(self):
        self.do_GET()

    def do_POST(self):
        review = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        response = {"uid": review["request"]["uid"], "allowed": True}
        self.reply(
            json.dumps({"apiVersion": review["apiVersion"], "kind": review["kind"], "response": response}).encode()
        )


class Mirror(Backend):
    """Answers with the method, and the digest of the body that it got."""

    protocol_version = "HTTP/1.1"

    def do_GET(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.reply(f"{self.command} {digest(body)}\n".encode())

    do_POST = do_GET


def digest(blob):
    return f"sha256:{hashlib.sha256(blob).hexdigest()}"


def image():
    """The blobs of a one-file OCI image by digest, and its manifest."""
    blobs = {}

    def describe(kind, blob):
        blobs[digest(blob)] = blob
        return {"mediaType": f"application/vnd.oci.image.{kind}", "digest": digest(blob), "size": len(blob)}

    layer = io.BytesIO()
    with tarfile.open(fileobj=layer, mode="w") as archive:
        archive.addfile(tarfile.TarInfo("empty"))
    architecture = {"x86_64": "amd64", "aarch64": "arm64"}[platform.machine()]
    rootfs = {"type": "layers", "diff_ids": [digest(layer.getvalue())]}
    config = {"architecture": architecture, "os": "linux", "config": {}, "rootfs": rootfs}
    manifest = {
        "schemaVersion": 2,
        "mediaType": "application/vnd.oci.image.manifest.v1+json",
        "config": describe("config.v1+json", json.dumps(config).encode()),
        "layers": [describe("layer.v1.tar+gzip", gzip.compress(layer.getvalue()))],
    }
    return blobs, json.dumps(manifest).encode()


class Registry(Backend):
    """Serves one image under every name."""

    blobs, manifest = image()

    def do_GET(self):
        if "/manifests/" in self.path:
            body, kind = self.manifest, "application/vnd.oci.image.manifest.v1+json"
        else:
            body, kind = self.blobs.get(self.path.rpartition("/")[2], b"{}"), "application/octet-stream"
        self.reply(body, kind, [("Docker-Content-Digest", digest(body))])


class Images(Backend):
    """Serves what images.py has put into the folder `images`: a manifest for each name, and the blobs."""

    def do_GET(self):
        *_, name, kind, reference = self.path.split("/")
        path = Path("images", reference if kind == "blobs" else name)
        if not path.is_file():
            self.send_error(404)
            return
        body = path.read_bytes()
        self.reply(body, "application/vnd.oci.image.manifest.v1+json", [("Docker-Content-Digest", digest(body))])


def main(role, address, port, certificate=None):
    handler = {"backend": Backend, "mirror": Mirror, "registry": Registry, "images": Images}[role]
    server = ThreadingHTTPServer((address, int(port)), handler)
    if certificate:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(certificate, Path(certificate).with_suffix(".key"))
        server.socket = context.wrap_socket(server.socket, server_side=True, do_handshake_on_connect=False)
    print("listening", flush=True)
    server.serve_forever()


if __name__ == "__main__":
    main(*sys.argv[1:])
