"""`outroute inject`."""

import os
import re
import sys
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import click

from outroute.cli.options import force_option, policy_argument, say, say_skipped, source_options, strict_option
from outroute.cli.planning import materials_for, stop_if_refused, strict_complaints
from outroute.errors import InputError
from outroute.formats.yaml_documents import dump_documents
from outroute.location import Location
from outroute.plan.build import build_plan
from outroute.plan.planner import Planner
from outroute.programs.catalog import Catalog
from outroute.report.files import check_destination, write_file
from outroute.sources.files import STANDARD_INPUT, display_name, read_text
from outroute.sources.inventory import Sources, read_inventory
from outroute.sources.policy_file import PolicyFile, read_policy
from outroute.targets.gitops.component import component_text
from outroute.targets.inject import NAMESPACE_RULE, Injection, inject
from outroute.targets.manifest_stream import ManifestStream
from outroute.targets.output import HEADER, PRIVATE
from outroute.targets.pods import PodOptions
from outroute.targets.pods.support import has_non_ascii_url
from outroute.targets.provisioners import bound_at_first_boot

_IMAGE = re.compile(r"(?:[A-Za-z0-9_./:@\[\]-]|\$\{\w+\}){1,1024}")


@dataclass(frozen=True)
class Choices:
    """The command's options. The kustomize function takes the same ones from annotations."""

    image: str = ""
    replace: bool = False
    static: bool = False
    component: bool = False
    secrets_out: str = ""
    support_out: str = ""
    force: bool = False
    strict: bool = False

    def __post_init__(self) -> None:
        if self.image and (not _IMAGE.fullmatch(self.image) or "://" in self.image):
            raise InputError("the image must be a reference such as registry.corp.example/outroute:1.0")


@click.command("inject")
@policy_argument
@click.option("--image", default="", metavar="IMAGE", help="The image of the relay sidecar.")
@click.option("--replace", is_flag=True, help="Replace a container's own proxy settings, rather than keep them.")
@click.option("--static", is_flag=True, help="The bare Pods in the input are static pods.")
@click.option("--component", is_flag=True, help="Print the changes as a kustomize Component, not the manifests.")
@click.option(
    "--secrets-out", default="", type=click.Path(), help="Write the Secrets with the credentials to this file, at 0600."
)
@click.option(
    "--support-out", default="", type=click.Path(), help="Write the pods' ConfigMaps here, not to the output."
)
@click.option("--embed-credentials", is_flag=True, hidden=True)
@source_options
@force_option
@strict_option
def command(policy_path: str, sources: Sources, embed_credentials: bool, **given: Any) -> None:
    """Edit the manifests on standard input, and print them.

    Only what the policy reaches changes. The manifests count as a source of facts too.

    \b
    Examples:
      outroute inject policy.yaml < vsphere-ccm.yaml | kubectl apply -f -
      helm template ci ./chart | outroute inject policy.yaml -n ci --secrets-out secrets.yaml
      kustomize build base | outroute inject policy.yaml --component > proxy/kustomization.yaml
    """
    if policy_path == STANDARD_INPUT:
        raise InputError("standard input carries the manifests; give the policy as a file")
    if embed_credentials:
        say("note: Unlike render, inject never embeds the password: it goes to --secrets-out, and is referred to.")
    choices = Choices(**given)
    run_inject(partial(read_policy, policy_path), read_standard_input(), sources, choices)


def read_standard_input() -> str:
    if sys.stdin is None or sys.stdin.isatty():
        raise InputError("the manifests come on standard input: outroute inject POLICY < manifests.yaml")
    return read_text(STANDARD_INPUT)


def run_inject(policy_with: Callable[[Catalog], PolicyFile], text: str, sources: Sources, choices: Choices) -> None:
    stream = ManifestStream(text, display_name(STANDARD_INPUT), sources.namespace)
    if stream.documents and not stream.manifests and not any(isinstance(d.data, dict) for d in stream.documents):
        raise InputError("holds text, but no Kubernetes object; check what is piped in", stream.documents[0].location)
    sources = replace(sources, files=tuple(path for path in sources.files if path != STANDARD_INPUT))
    if choices.static:
        stream.manifests = [replace(m, is_static_pod=m.kind == "Pod") for m in stream.manifests]
    inventory = read_inventory(sources, stream.manifests)
    policy_file = policy_with(inventory.catalog)
    _check_destinations(policy_file, sources, choices)
    say_skipped(inventory)
    plan = build_plan(Planner(policy_file.policy, inventory, policy_file.location))
    materials = materials_for(policy_file, inventory)
    options = PodOptions(choices.image, choices.replace)
    support_apart = bool(choices.support_out) or choices.component
    result = inject(stream.manifests, plan, materials, options, support_apart=support_apart)

    complaints = []
    if choices.strict:
        complaints += strict_complaints(plan, sources, bound_at_first_boot(stream.manifests))
        complaints += [] if stream.manifests else ["standard input holds no object"]
        complaints += [f"{f.component} names no namespace" for f in result.findings if f.rule == NAMESPACE_RULE]
    stop_if_refused([*result.findings, *result.warnings], force=choices.force, complaints=complaints)
    rewritten: list[Location] = []
    if choices.component:
        added = [*result.added, *([] if choices.support_out else result.set_aside)]
        edited = component_text(stream.manifests, result, added)
    else:
        edited, rewritten = stream.edited(result.changes, result.added)
    notes = [*result.notes, *_write_files(result, choices)]
    notes += [f"The document at {place.place} could not keep its layout and comments." for place in rewritten]
    notes += [] if stream.manifests else ["Standard input holds no object."]
    sys.stdout.buffer.write(edited.encode())
    sys.stdout.buffer.flush()
    for note in notes:
        say(f"note: {note}")


def _check_destinations(policy_file: PolicyFile, sources: Sources, choices: Choices) -> None:
    spec = policy_file.policy.spec
    named = [part.credentials.path for part in (spec, *spec.scopes) if part.credentials]
    beside = [policy_file.directory / name for name in (*named, spec.trusted_ca and spec.trusted_ca.file) if name]
    for path in filter(None, (choices.secrets_out, choices.support_out)):
        check_destination(path, [0, 1, 2, policy_file.location.file, *beside, *sources.files])
    if choices.secrets_out and os.path.realpath(choices.secrets_out) == os.path.realpath(choices.support_out):
        raise InputError(
            "cannot take both the Secrets and the ConfigMaps; name two files", Location(choices.secrets_out)
        )


def _write_files(result: Injection, choices: Choices) -> list[str]:
    """Returns what the user should be told."""
    notes = []
    secrets = result.make_secrets() if choices.secrets_out else []
    for path, objects, mode in (
        (choices.support_out, result.set_aside, 0o644),
        (choices.secrets_out, secrets, PRIVATE),
    ):
        if path and objects:
            write_file(path, HEADER + dump_documents(*objects), mode)
            notes.append(f"Apply {path} too: the output refers to what it holds.")
        elif path:
            notes.append(f"The output needs nothing from {path}, so that file was not written.")
    if any(map(has_non_ascii_url, secrets)):
        notes.append(
            "The credentials are not all ASCII. Python's requests sends them as Latin-1, which most proxies refuse, "
            "and botocore cannot send them. For such pods, give the scope `relay: true`."
        )
    if result.secrets and not choices.secrets_out:
        notes.append("The output refers to Secrets with the proxy's credentials. Write them with --secrets-out FILE.")
    return notes
