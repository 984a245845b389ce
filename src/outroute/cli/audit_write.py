"""`audit --fix`. Apart from `--diff`, since writing files needs a Unix."""

from contextlib import nullcontext
from pathlib import Path

from outroute.analysis.audit import Audited
from outroute.cli.audit_fixes import shown_path
from outroute.cli.node_changes import carry_out, live_options, stop_if_obstacles
from outroute.cli.options import say
from outroute.errors import InputError
from outroute.node.disk import Disk
from outroute.node.fixed_files import changes_for, write_all
from outroute.node.operations import Apply
from outroute.node.state import State
from outroute.report.fixes import Fixed
from outroute.sources.edited import EditedSources
from outroute.sources.node_tree import DirectoryTree
from outroute.targets.fixes.proof import Proved, prove_fixes
from outroute.targets.fixes.restarts import restarts


def make_fixes(before: Audited, files: EditedSources, *, restart: bool) -> tuple[Audited, Fixed]:
    proved = prove_fixes(before, files, files.why_read_only)
    trees = before.analyses[0].inventory.trees
    here = [tree.locate("/").file for tree in trees if isinstance(tree, DirectoryTree) and Disk(tree.root).is_live]
    is_this_node = bool(here)
    if restart and not is_this_node:
        say("note: Without `--root /` only files are written, so --restart does nothing.")
    restarted = _write(proved, files, is_this_node=is_this_node, restart=restart) if proved.texts else []
    steps = restarts(before.analyses, proved.after.analyses, done_on=here if restart else ())
    names = [shown_path(key, files) for key in proved.texts]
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
