"""The role's work on one node. It runs on the controller and sends only shell commands, so nodes need no Python."""

import hashlib
import json
import os
import shlex
import tarfile
import tempfile
from pathlib import Path
from typing import Any, NamedTuple

import yaml
from ansible.errors import AnsibleActionFail
from ansible.plugins.action import ActionBase

_ARGUMENTS = {
    "command": {"choices": ["apply", "collect"], "required": True},
    "root": {"required": True},
    "policy": {},
    "program": {},
    "sources": {"type": "list", "elements": "str"},
    "apply_options": {"type": "list", "elements": "str"},
    "probe": {"type": "bool"},
    "probe_options": {"type": "list", "elements": "str"},
    "verify": {},
    "script": {},
    "archive": {},
}
# Over SSH with a terminal, both streams arrive as one, after whatever a login prints. This line sets them apart.
_MARK = "-- outroute --"
_INSTALL = 'test -d "$0"; test ! -e "$2" || cp -Pp "$2" "$3"; install -D -m 755 "$1" "$2.new"; mv "$2.new" "$2"'
_RESTART_RELAYS = "test ! -d /run/systemd/system || systemctl try-restart 'outroute-relay-*.service'"
_RESTORE = 'cp -Pp "$0" "$1.new"; mv "$1.new" "$1"'


class Result(NamedTuple):
    status: int
    stdout: str
    stderr: str


class ActionModule(ActionBase):
    TRANSFERS_FILES = True

    def run(self, tmp: None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        super().run(tmp, task_vars)
        _, arguments = self.validate_argument_spec(_ARGUMENTS)
        self._folder = self._connection._shell.tmpdir.rstrip("/")  # Only the remote user and root can open it.
        try:
            if not arguments["root"].startswith("/"):
                raise AnsibleActionFail("outroute_root must be an absolute path.")
            return self._apply(arguments) if arguments["command"] == "apply" else self._collect(arguments)
        finally:
            self._remove_tmp_path(self._folder, force=True)

    def _apply(self, arguments: dict[str, Any]) -> dict[str, Any]:
        policy = _local_path(arguments["policy"], "outroute_policy")
        sources = [_local_path(source, "outroute_sources") for source in arguments["sources"]]
        bundle = _local_path(arguments["program"], "outroute_program")
        self._send([policy, *self._named_files(policy), *sources])
        program, is_new = self._install(bundle, arguments["root"])
        root = ["--root", arguments["root"]]
        inputs = [self._remote(policy), *root, *(f"--file={self._remote(source)}" for source in sources)]
        restart = [] if arguments["root"].strip("/") else ["--restart"]
        dry_run = ["--dry-run"] if self._task.check_mode else []

        applied = self._run(program, "apply", *inputs, "-o", "json", *restart, *dry_run, *arguments["apply_options"])
        if applied.status:  # An apply that fails has itself put every file back.
            self._restore_program(arguments["root"])
            return _failure("`outroute apply` failed.", applied) | {"changed": is_new}
        outcome = json.loads(applied.stdout)
        changes = outcome["changes"]
        report = outcome | {
            "changed": bool(is_new or changes or outcome["restarted"] or (restart and outcome["commands"])),
            "notes": applied.stderr.splitlines(),
        }
        if self._task.diff:
            report["diff"] = [{"prepared": f"{change['diff']}\n"} for change in changes]

        tests = [[program, "probe", *inputs, *arguments["probe_options"]]] if arguments["probe"] else []
        tests += [["sh", "-c", arguments["verify"]]] if arguments["verify"] else []
        for test in [] if dry_run else tests:
            if (tested := self._run(*test)).status:
                self._restore_program(arguments["root"])
                # Where this run changed no file, a rollback would undo an earlier one.
                undone = self._run(program, "rollback", *root, *restart) if changes else None
                return report | _failure(f"The node failed its test, and {_fate(undone)}", tested)
        return report

    def _collect(self, arguments: dict[str, Any]) -> dict[str, Any]:
        script, packed = f"{self._folder}/collect.sh", f"{self._folder}/node.tar"
        self._transfer_data(script, arguments["script"])
        result = self._run("sh", "-c", 'umask 022; sh "$0" "$1" >"$2"', script, arguments["root"], packed)
        if result.status:
            return _failure("The node could not be collected.", result)
        archive = Path(arguments["archive"]).expanduser().absolute()
        archive.parent.mkdir(parents=True, exist_ok=True)
        self._connection.fetch_file(packed, str(archive))
        return {"changed": False, "archive": str(archive), "notes": result.stderr.splitlines()}

    def _named_files(self, policy: Path) -> list[Path]:
        """The credentials, keytabs and CA that it names by relative paths. An absolute path is the node's own."""
        try:
            documents = yaml.safe_load_all(Path(self._loader.get_real_file(str(policy))).read_bytes())
            spec = next(each for each in documents if each and each.get("kind") == "ProxyPolicy")["spec"]
            holders = [each.get("credentials") for each in (spec, *(spec.get("scopes") or []))]
            holders = [holder for holder in (*holders, spec.get("trustedCA")) if holder]
            names = [holder[key] for holder in holders for key in ("file", "keytab") if holder.get(key)]
            paths = [policy.parent / name for name in names if not Path(name).is_absolute()]
        except (yaml.YAMLError, StopIteration, AttributeError, KeyError, TypeError):
            return []  # `outroute apply` says what is wrong and on which line, without showing a password.
        return [path for path in paths if path.is_file()]

    def _remote(self, path: Path) -> str:
        """Each file keeps its path under the temporary folder, so that relative names still hold."""
        return f"{self._folder}/inputs{os.path.normpath(path)}"

    def _send(self, paths: list[Path]) -> None:
        """Files that Ansible Vault has encrypted arrive decrypted."""
        files = [file for path in paths for file in (path, *path.rglob("*")) if file.is_file()]
        with tempfile.NamedTemporaryFile() as packed:
            with tarfile.open(packed.name, "w", dereference=True) as archive:
                for file in files:
                    archive.add(self._loader.get_real_file(str(file)), f"inputs{os.path.normpath(file)}")
            self._transfer_file(packed.name, f"{self._folder}/inputs.tar")
        # As the remote user, who must be able to remove the folder.
        self._check("tar", "-xmf", f"{self._folder}/inputs.tar", "-C", self._folder, become=False)

    def _install(self, bundle: Path, root: str) -> tuple[str, bool]:
        """Returns the program to run, and whether the node had another or none."""
        installed = _installed(root)
        if hashlib.sha256(bundle.read_bytes()).hexdigest() in self._run("sha256sum", installed).stdout:
            return installed, False
        copy = f"{self._folder}/outroute"
        self._transfer_file(str(bundle), copy)
        # A relay on the node runs the installed file, so the new one must first be seen to run.
        self._check("sh", "-c", 'chmod 700 "$0" && "$0" --version', copy)
        if not self._task.check_mode:
            self._check("sh", "-ec", _INSTALL, root, copy, installed, f"{self._folder}/previous")
            if (restarted := self._restart_relays(root)).status:
                self._restore_program(root)
                raise AnsibleActionFail(f"A relay did not start with the new program: {restarted.stderr}")
        return copy, True

    def _restore_program(self, root: str) -> None:
        """Where there was none before, the new one stays, for `outroute rollback`."""
        if self._run("ls", "-d", f"{self._folder}/previous").status == 0:
            self._check("sh", "-ec", _RESTORE, f"{self._folder}/previous", _installed(root))
            self._restart_relays(root)

    def _restart_relays(self, root: str) -> Result:
        """A running relay still loads modules from the program's file, so it cannot go on once that is replaced."""
        return Result(0, "", "") if root.strip("/") else self._run("sh", "-c", _RESTART_RELAYS)

    def _run(self, *argv: str, become: bool = True) -> Result:
        # The bundle unpacks itself into TMPDIR, and /tmp may be noexec.
        folder, errors = shlex.quote(self._folder), shlex.quote(f"{self._folder}/stderr")
        command = f"TMPDIR={folder} NO_COLOR=1 {self._compute_environment_string()} {shlex.join(argv)}"
        script = (
            f"echo {_MARK}; {command} </dev/null 2>{errors}; s=$?; echo {_MARK}; cat {errors}; rm -f {errors}; exit $s"
        )
        result = self._low_level_execute_command(script, sudoable=become)
        parts = result["stdout"].replace("\r\n", "\n").split(f"{_MARK}\n")
        if len(parts) != 3:
            raise AnsibleActionFail(f"The node did not run {argv[0]}: {result['stdout']}{result['stderr']}")
        return Result(result["rc"], parts[1], parts[2].replace(f"{self._folder}/inputs", ""))

    def _check(self, *argv: str, become: bool = True) -> None:
        if (result := self._run(*argv, become=become)).status:
            raise AnsibleActionFail(f"{shlex.join(argv)} failed: {result.stderr}")


def _installed(root: str) -> str:
    return f"{root.rstrip('/')}/usr/local/bin/outroute"


def _local_path(name: str | None, variable: str) -> Path:
    if not name:
        raise AnsibleActionFail(f"Set {variable}; see docs/fleets.md.")
    path = Path(name).expanduser().absolute()
    if not path.exists():
        raise AnsibleActionFail(f"{variable} names {path}, which does not exist on the controller.")
    return path


def _fate(undone: Result | None) -> str:
    if undone is None:
        return "this run had changed none of its files."
    return f"could not be rolled back: {undone.stderr}" if undone.status else "was rolled back."


def _failure(message: str, result: Result) -> dict[str, Any]:
    return {"failed": True, "msg": message, "output": (result.stdout + result.stderr).splitlines()}
