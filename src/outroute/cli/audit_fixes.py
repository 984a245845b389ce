"""`audit --diff` and `audit --fix`."""

import os
import sys
from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

import click

from outroute.analysis.audit import Audit, Audited
from outroute.cli.node_changes import carry_out, live_options, stop_if_obstacles
from outroute.cli.options import say
from outroute.errors import InputError
from outroute.formats.prose import counted
from outroute.formats.text import decode
from outroute.node.change import masked_line
from outroute.node.disk import Disk
from outroute.node.fixed_files import changes_for, write_all
from outroute.node.operations import Apply
from outroute.node.state import State
from outroute.report.fixes import Fixed, patches_by_finding
from outroute.report.patch import FilePatch
from outroute.sources.edited import EditedSources, is_live
from outroute.sources.node_tree import DirectoryTree
from outroute.targets.fixes.live import live_commands
from outroute.targets.fixes.proof import Proved, prove_fixes
from outroute.targets.fixes.restarts import restarts


def print_diff(before: Audited, files: EditedSources) -> None:
    # A live cluster's objects are now read from a text, in which their places are others.
    start = files.audit({}) if files.has_live else before
    proved = prove_fixes(start, files, lambda _: "")
    for key, patch in _patches(proved, files):
        if is_live(key):
            commands = live_commands(patch.old or "", patch.new or "", key, start.analyses[0].inventory)
            click.echo("\n".join(commands))
            continue
        sys.stdout.buffer.write(patch.text().encode(errors="surrogateescape"))
        sys.stdout.buffer.flush()
        if patch.is_masked:
            say(f"note: The patch of {patch.name} is masked, so it is only for reading. --fix makes the change.")
    for finding, reason in proved.left:
        say(f"no patch for {finding.rule} on {finding.component}: {reason}")
    say(f"{counted(len(proved.fixed), 'finding')} would be fixed, and {len(proved.left):,} left.")


def with_patches(before: Audited, files: EditedSources) -> Audit:
    """The audit, with the changes that `--fix` would make."""
    proved = prove_fixes(before, files, files.why_read_only)
    patches = dict(_patches(proved, files))
    return replace(before.audit, patches=patches_by_finding(proved.fixed, patches, files.key))


def make_fixes(before: Audited, files: EditedSources, *, restart: bool) -> tuple[Audited, Fixed]:
    proved = prove_fixes(before, files, files.why_read_only)
    trees = before.analyses[0].inventory.trees
    here = [tree.locate("/").file for tree in trees if isinstance(tree, DirectoryTree) and Disk(tree.root).is_live]
    is_this_node = bool(here)
    if restart and not is_this_node:
        say("note: Without `--root /` only files are written, so --restart does nothing.")
    restarted = _write(proved, files, is_this_node=is_this_node, restart=restart) if proved.texts else []
    steps = restarts(before.analyses, proved.after.analyses, done_on=here if restart else ())
    names = [_shown_path(key, files) for key in proved.texts]
    return proved.after, Fixed(proved.fixed, proved.left, names, steps, restarted, is_this_node and bool(names))


def _write(proved: Proved, files: EditedSources, *, is_this_node: bool, restart: bool) -> list[str]:
    """Returns what was restarted."""
    disk = Disk(Path("/"))
    state = State(disk) if is_this_node else None
    with state.locked() if state else nullcontext():
        changes = changes_for(disk, proved.texts, files.read, files.renames)
        if state is None:
            write_all(disk, changes)
            return []
        if state.unfinished():
            raise InputError("an earlier run was interrupted; undo it with `outroute rollback`, or finish its `apply`")
        operation = Apply(disk, state, changes, live_options(restart))
        stop_if_obstacles(operation)
        carry_out(operation)
    return operation.outcome(is_done=True).restarted


def _patches(proved: Proved, files: EditedSources) -> Iterator[tuple[str, FilePatch]]:
    def patch_of(key: str, source: str) -> FilePatch:
        old, new, name = files.read(source), proved.texts[key], _shown_path(key, files).lstrip("/")
        if old and new and "\0" in old:
            say(f"note: {name} is UTF-16, so its patch is only for reading.")
            old, new = (decode(each.encode(errors="surrogateescape"), key) for each in (old, new))
        return FilePatch(name, old, new, masked_line, _shown_path(source, files).lstrip("/") if source != key else "")

    patches = {key: patch_of(key, key) for key in sorted(proved.texts)}
    for key, source in files.renames.items():
        # A file that moves is shown whole, unless that would show a password.
        if key in patches and patches[key].is_masked and source in patches:
            del patches[source]
            patches[key] = patch_of(key, source)
    yield from patches.items()


def _shown_path(key: str, files: EditedSources) -> str:
    """Relative to the current folder where it can be, since `git apply` goes by that. In an archive, the node's."""
    tree, path = files.tree_of(key) or (None, key)
    if tree and not isinstance(tree, DirectoryTree) and len(files.trees) == 1:
        return path
    here = os.path.realpath(".")
    return str(Path(key).relative_to(here)) if here != "/" and Path(key).is_relative_to(here) else key
