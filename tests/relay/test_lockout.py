"""When a password may be tried. tests/relay/test_domain.py has a real account."""

import asyncio

import pytest

from outroute.authentication.handshake import offered_schemes, pause_after
from outroute.relay.lockout import LockoutGuard, Paused
from outroute.routing.destination import Destination

KNOWN, NEW, OTHER = (Destination("https", f"{name}.example") for name in ("known", "new", "other"))


def started_at_once(guard):
    async def count():
        tries = [asyncio.create_task(guard.begin(n, float("inf"))) for n in range(200)]
        await asyncio.sleep(0)
        return sum(each.done() for each in tries)

    return asyncio.run(count())


@pytest.mark.parametrize(("accepted", "later", "at_once"), [(0, 0, 1), (30, 0, 30), (30, 2, 1)])
def test_as_many_tries_at_once_as_were_just_accepted(monkeypatch, accepted, later, at_once):
    guard = LockoutGuard()
    monkeypatch.setattr("time.monotonic", lambda: 100)
    for _ in range(accepted):
        guard.note_accepted(KNOWN)
    monkeypatch.setattr("time.monotonic", lambda: 100 + later)
    assert started_at_once(guard) == at_once


def test_a_password_that_has_stopped_working_is_paused_and_a_late_answer_does_not_undo_that():
    guard = LockoutGuard()
    guard.note_accepted(KNOWN)
    assert guard.note_refused(KNOWN)
    guard.note_accepted(KNOWN)
    with pytest.raises(Paused):
        guard.check(OTHER)


def test_a_407_for_one_new_destination_stops_only_that_one():
    guard = LockoutGuard()
    guard.note_accepted(KNOWN)
    assert not guard.note_refused(NEW)
    guard.check(KNOWN)
    with pytest.raises(Paused):
        guard.check(NEW)
    assert guard.note_refused(OTHER)


def test_pauses_grow_and_differ():
    assert 1800 <= pause_after(1) <= 3600 <= pause_after(2) <= pause_after(1000) <= 86400
    assert pause_after(1) != pause_after(1)


def test_a_realm_is_no_scheme():
    assert offered_schemes(b'Negotiate,ntlm abc==, Digest realm="a, Basic b", qop="auth"') == [
        "Negotiate",
        "NTLM",
        "Digest",
    ]
