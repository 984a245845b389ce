"""`audit --diff`, and the same patches for SARIF and HTML."""

import os
import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import click

from outroute.analysis.audit import Audit, Audited
from outroute.cli.options import say
from outroute.formats.prose import counted
from outroute.formats.text import decode
from outroute.node.change import masked_line
from outroute.report.fixes import patches_by_finding
from outroute.report.patch import FilePatch
from outroute.sources.edited import EditedSources, is_live
from outroute.sources.node_tree import DirectoryTree
from outroute.targets.fixes.live import live_commands
from outroute.targets.fixes.proof import Proved, prove_fixes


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


def _patches(proved: Proved, files: EditedSources) -> Iterator[tuple[str, FilePatch]]:
    def patch_of(key: str, source: str) -> FilePatch:
        old, new, name = files.read(source), proved.texts[key], shown_path(key, files).lstrip("/")
        if old and new and "\0" in old:
            say(f"note: {name} is UTF-16, so its patch is only for reading.")
            old, new = (decode(each.encode(errors="surrogateescape"), key) for each in (old, new))
        return FilePatch(name, old, new, masked_line, shown_path(source, files).lstrip("/") if source != key else "")

    patches = {key: patch_of(key, key) for key in sorted(proved.texts)}
    for key, source in files.renames.items():
        # A file that moves is shown whole, unless that would show a password.
        if key in patches and patches[key].is_masked and source in patches:
            del patches[source]
            patches[key] = patch_of(key, source)
    yield from patches.items()


def shown_path(key: str, files: EditedSources) -> str:
    """Relative to the current folder where it can be, since `git apply` goes by that. In an archive, the node's."""
    tree, path = files.tree_of(key) or (None, key)
    if tree and not isinstance(tree, DirectoryTree) and len(files.trees) == 1:
        return path
    here = os.path.realpath(".")
    return str(Path(key).relative_to(here)) if here != "/" and Path(key).is_relative_to(here) else key
