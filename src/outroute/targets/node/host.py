"""The files of the host itself: those of apt, dnf and login shells."""

import re
from collections.abc import Iterator

from outroute.formats.environment_file import parse_etc_environment, write_etc_environment
from outroute.formats.managed_block import with_block, without_block
from outroute.formats.package_config import parse_dnf_conf, write_apt_conf, write_dnf_options
from outroute.plan.grants import Grant
from outroute.programs.hooks.dnf import DNF_FILES
from outroute.programs.hooks.shell import ETC_ENVIRONMENT
from outroute.routing.variables import COMMON_VARIABLES
from outroute.targets.output import HEADER, PRIVATE, File, Materials

APT_CONF = "/etc/apt/apt.conf.d/zz-outroute.conf"
APT_CREDENTIALS = "/etc/apt/auth.conf.d/outroute.conf"
_DNF_OPTIONS = ("proxy", "proxy_username", "proxy_password")


def apt_files(grant: Grant, materials: Materials) -> Iterator[File]:
    credentials = materials.read_credentials(grant.credentials) if grant.credentials else None
    if credentials and not re.fullmatch(r"\S+:\S+", credentials.pair):
        # auth.conf has no quoting, so such credentials go into the URL. Other users' apt then warns of the file.
        yield File(APT_CONF, HEADER + write_apt_conf(grant.env(credentials)), PRIVATE)
        return
    yield File(APT_CONF, HEADER + write_apt_conf(grant.env()))
    if credentials:
        urls = dict.fromkeys(proxy.url() for proxy in (grant.proxies.http, grant.proxies.https) if proxy)
        lines = "".join(
            f"machine {url} login {credentials.user} password {credentials.password.reveal()}\n" for url in urls
        )
        yield File(APT_CREDENTIALS, HEADER + lines, PRIVATE)


def dnf_files(grant: Grant, materials: Materials) -> Iterator[File]:
    """dnf 4 reads its main options from one file alone, so with a password that file becomes private."""
    path = next((path for path in DNF_FILES if materials.node.read(path) is not None), DNF_FILES[0])
    old = without_block(materials.node.read(path) or "")
    header = re.search(r"^\ufeff?\s*\[main\]", old, re.MULTILINE)
    if header is None:
        old = f"[main]\n{old}"
    after = old.count("\n", 0, header.end()) + 1 if header else 1
    replaced = {o.line for section, o in parse_dnf_conf(old) if section == "main" and o.name in _DNF_OPTIONS}
    content = with_block(old, write_dnf_options(materials.env(grant)), dropping=replaced, after_line=after)
    yield File(path, content, PRIVATE if grant.credentials else 0o644, is_shared=True)


def shell_files(grant: Grant, materials: Materials) -> Iterator[File]:
    old = without_block(materials.node.read(ETC_ENVIRONMENT) or "")
    replaced = {assignment.line for assignment in parse_etc_environment(old) if assignment.name in COMMON_VARIABLES}
    yield File(ETC_ENVIRONMENT, with_block(old, write_etc_environment(grant.env()), dropping=replaced), is_shared=True)
