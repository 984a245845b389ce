"""Ask a running relay whether it is well. Kept light, since a pod's probes run it."""

import socket

_PATIENCE_SECONDS = 5


def why_unhealthy(host: str, port: int) -> str | None:
    try:
        with socket.create_connection((host, port), _PATIENCE_SECONDS) as sock, sock.makefile("rb") as answer:
            sock.sendall(b"GET /healthz HTTP/1.1\r\nHost: relay\r\nConnection: close\r\n\r\n")
            status = answer.readline(256).decode(errors="replace").partition(" ")[2].strip()
    except OSError as error:
        return (error.strerror or "no answer in time").lower()
    return None if status == "200 OK" else f"it answered `{status}`"
