"""Kills, full disks, read-only files and runs at once. Each leaves every file whole."""

import fcntl
import itertools
import os
import shutil
import signal

import pytest

from tests.node.trees import MANIFESTS, NODE, picture
from tests.support import OUTROUTE

COMPONENTS = ("containerd", "shell")
WRITES = ("mkdir", "rmdir", "unlink", "link", "rename", "fchmod", "fdopen")


def run_and_kill(work, arguments, step, writes=WRITES):
    """SIGKILL a run just before its write number `step`. False if it ended first."""
    child = os.fork()
    if child == 0:
        steps = itertools.count()

        def counted(name, real):
            def call(*given, **named):
                if (name != "fdopen" or given[1] == "wb") and next(steps) == step:
                    os.kill(os.getpid(), signal.SIGKILL)
                return real(*given, **named)

            return call

        try:
            for name in writes:
                setattr(os, name, counted(name, getattr(os, name)))
            os._exit(work.run(*arguments).exit_code)
        finally:
            os._exit(99)
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    assert status in (0, -signal.SIGKILL)
    return status != 0


def files(root):
    return {name: entry for name, entry in picture(root, with_state=False).items() if entry[3] is not None}


def assert_whole(root, *states):
    found = files(root)
    for name in {*found, *states[0]}:
        if not name.rpartition("/")[2].startswith("."):
            assert found.get(name) in [state.get(name) for state in states], name
    assert [name for name in os.listdir(f"{root}{MANIFESTS}") if name[0] != "."] == ["kube-apiserver.yaml"]  # noqa: PTH208


def copy_of(root, name):
    shutil.rmtree(root.parent / name, ignore_errors=True)
    return shutil.copytree(root, root.parent / name)


@pytest.mark.parametrize("command", ["apply", "rollback"])
def test_a_kill_at_every_write_loses_nothing(work, command):
    original, policy = work.tree(NODE), work.policy(*COMPONENTS)
    applied = copy_of(original, "applied")
    assert work.run("apply", policy, "--root", applied).exit_code == 0
    old, new = files(original), files(applied)
    mixed = 0
    for step in itertools.count():
        root = copy_of(original if command == "apply" else applied, "killed")
        if not run_and_kill(work, [command, *[policy] * (command == "apply"), "--root", root], step):
            break
        assert_whole(root, old, new)
        mixed += (root / "etc/outroute/containerd.env").exists() != (
            b"outroute" in (root / "etc/environment").read_bytes()
        )

        undone = copy_of(root, "undone")
        work.run("rollback", "--root", undone)
        assert picture(undone, with_state=False) == picture(original), step

        assert work.run("apply", policy, "--root", root).exit_code == 0
        assert picture(root, with_state=False) == picture(applied, with_state=False), step
        assert work.run("rollback", "--root", root).exit_code == 0
        assert picture(root, with_state=False) == picture(original), step
    assert step > 20 and mixed, "the kills did not fall between the writes"


def test_kills_of_two_different_policies_in_a_row_still_lead_back(work):
    root = work.tree(NODE)
    before = picture(root)
    for port in (1, 2, 3):
        policy = work.policy(*COMPONENTS, httpsProxy=f"http://proxy.corp.example:{port}")
        # The first two die once they have written /etc/environment, and the last as soon as it has recorded its plan.
        witness = root / ("etc/environment" if port < 3 else "var/lib/outroute/unfinished.json")
        for step in itertools.count():
            assert run_and_kill(work, ["apply", policy, "--root", root], step, ["rename"])
            if witness.exists() and f"example:{port}".encode() in witness.read_bytes():
                break
    assert work.run("apply", policy, "--root", root, "--check").exit_code == 1
    assert work.run("rollback", "--root", root).exit_code == 0
    assert picture(root, with_state=False) == before


def test_a_second_run_cannot_start_beside_the_first(work):
    root, policy = work.tree(NODE), work.policy(*COMPONENTS)
    work.run("apply", work.policy("containerd"), "--root", root)
    before = picture(root)
    folder = os.open(root / "var/lib/outroute", os.O_RDONLY)
    fcntl.flock(folder, fcntl.LOCK_EX)
    for arguments in (["apply", policy], ["rollback"]):
        result = work.run(*arguments, "--root", root)
        assert (result.exit_code, "locked by another" in result.stderr) == (2, True)
    os.close(folder)
    assert picture(root) == before


def mounted_copy(node, work, name, *options):
    """The node's files on a small file system of their own. Returns its path inside, and as the test sees it."""
    inside = work.folder / name
    inside.mkdir()
    node.run("mount", "-t", "tmpfs", *options, "lab", inside)
    node.run("cp", "-a", f"{work.tree(NODE)}/.", inside)
    return inside, node.path(inside)


@pytest.mark.lab
def test_a_full_disk_at_every_size_loses_nothing(shared_node, work):
    """The test's own process does the writing, on a real file system with one more free page each time."""
    inside, _ = mounted_copy(shared_node, work, "small", "-o", "size=256k")
    root, policy = shared_node.path(inside), work.policy(*COMPONENTS)
    before = picture(root)
    for pages in itertools.count():
        space = os.statvfs(root)
        (root / "ballast").write_bytes(bytes((space.f_bavail - pages) * space.f_bsize))
        result = work.run("apply", policy, "--root", root)
        (root / "ballast").unlink()
        if result.exit_code == 0:
            break
        assert (result.exit_code, "No space left on device; free some space" in result.stderr) == (2, True)
        assert picture(root) == before
    assert pages >= 5

    applied = picture(root)
    space = os.statvfs(root)
    (root / "ballast").write_bytes(bytes(space.f_bavail * space.f_bsize))
    assert work.run("rollback", "--root", root).exit_code == 2
    (root / "ballast").unlink()
    assert picture(root) == applied
    assert work.run("rollback", "--root", root).exit_code == 0
    assert picture(root) == before


@pytest.mark.lab
@pytest.mark.parametrize("frozen", [MANIFESTS, f"{MANIFESTS}/kube-apiserver.yaml"], ids=["folder", "file"])
def test_a_read_only_place_undoes_what_came_before_it(shared_node, work, frozen):
    inside, root = mounted_copy(shared_node, work, "node")
    shared_node.run("mount", "--bind", "-o", "ro", f"{inside}{frozen}", f"{inside}{frozen}")
    before = picture(root)

    result = shared_node.run(*OUTROUTE, "apply", work.policy(*COMPONENTS), "--root", inside, check=False)

    assert result.returncode == 2
    assert "kube-apiserver.yaml: cannot be written" in result.stderr and "Every file is as it was." in result.stderr
    assert picture(root) == before
