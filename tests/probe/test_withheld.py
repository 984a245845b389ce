"""A name that leads to a metadata address. Only the decision is tested: nothing here can open a connection."""

import asyncio
import socket

import pytest


@pytest.mark.parametrize(
    ("address", "verdict"), [("169.254.169.254", "withheld"), ("127.0.0.1", "destination-unreachable")]
)
def test_it_is_not_dialled(work, monkeypatch, address, verdict):
    dialled = []

    async def refuse(host, port):
        dialled.append(host)
        raise ConnectionRefusedError

    monkeypatch.setattr(asyncio, "open_connection", refuse)
    monkeypatch.setattr(socket, "getaddrinfo", lambda *_, **__: [(socket.AF_INET, (address, 443))])
    policy = work.policy("cloud-provider", noProxy=["cloud.example"], cluster={"cloudAPI": ["cloud.example"]})

    (finding,) = work.json("probe", policy, "--away")["findings"]

    assert (finding["rule"], dialled) == (verdict, [] if verdict == "withheld" else [address])
