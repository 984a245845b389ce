"""User data, as cloud-init's own library reads it. Its stages never run: they call metadata addresses."""

import json
import subprocess
from email.mime.multipart import MIMEMultipart
from email.mime.text import MIMEText

import pytest

from tests.lab.node import OUTSIDE_ADDRESS
from tests.lab.programs import LAB, missing, need
from tests.lab.squid import Squid
from tests.provisioners import CERTIFICATE, contents
from tests.support import PASSWORD, PROXY, REPOSITORY

pytestmark = pytest.mark.lab

MIRROR = "mirror.example.com"
THEIRS = "#cloud-config\nwrite_files: [{path: /etc/motd, content: hello}]\nruncmd: [kubeadm init]\n"


def read(text):
    library = LAB / "cloud-init/usr/lib/python3/dist-packages"
    if not library.exists():
        missing("cloud-init's library is missing")
    command = ["/usr/bin/python3", "-BP", REPOSITORY / "tests/lab/cloud_init_reader.py"]
    result = subprocess.run(command, input=text, env={"PYTHONPATH": str(library)}, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def user_data(work, policy, *arguments):
    return (work.render("cloud-init", policy, *arguments) / "user-data.yaml").read_text()


def write_files(node, entries):
    for entry, (path, text) in zip(entries, contents(entries).items(), strict=True):
        node.path(path).parent.mkdir(parents=True, exist_ok=True)
        with node.path(path).open("a" if entry.get("append") else "w") as file:
            file.write(text)
        node.path(path).chmod(int(entry["permissions"], 8))


def mime(*texts):
    message = MIMEMultipart()
    for text in texts:
        message.attach(MIMEText(text, "cloud-config"))
    return message.as_string()


@pytest.mark.parametrize("way", ["last part", "into", "into MIME"])
def test_their_files_and_commands_stay_and_come_after_the_restart(work, way):
    work.write("ca.pem", CERTIFICATE)
    policy = work.policy("containerd", "apt", "shell", "bootstrap", trustedCA={"file": "ca.pem"})
    if way == "last part":
        found = read(mime(THEIRS, user_data(work, policy)))
    else:
        found = read(user_data(work, policy, "--into", work.write("theirs", THEIRS if way == "into" else mime(THEIRS))))
    config = found["config"]
    assert {"/etc/motd", "/etc/outroute/containerd.env"} < set(contents(config["write_files"]))
    assert len(config["ca_certs"]["trusted"]) == 1
    # cloud-init runs its scripts in the order of their names, and runcmd is one of them.
    scripts = found["scripts"] | {"runcmd": "\n".join(config["runcmd"])}
    everything = "".join(scripts[name] for name in sorted(scripts))
    assert everything.index("restart containerd") < everything.index("kubeadm init")


def test_control_without_merge_how_a_later_part_drops_their_commands():
    assert read(mime(THEIRS, "#cloud-config\nruncmd: [later]\n"))["config"]["runcmd"] == ["later"]


def test_their_script_stays_whole(work):
    script = "#!/bin/sh\necho 'größer'\n--outroute-boundary\n"
    scripts = read(user_data(work, work.policy("containerd"), "--into", work.write("theirs", script)))["scripts"]
    assert [scripts[name] for name in sorted(scripts)][1:] == [script]


@pytest.mark.parametrize("password", [PASSWORD, "$(touch /run/ran)'`touch /run/ran`{{"])
def test_the_first_downloads_use_the_proxy_and_later_commands_get_nothing(node, work, password):
    squid = Squid(node, [MIRROR], password)
    node.serve("backend", OUTSIDE_ADDRESS, 80, outside=True)
    download = f"curl -fsS --max-time 20 http://{MIRROR}/program"
    assert node.run(need("dash"), "-c", download, check=False).returncode != 0

    policy = work.policy("bootstrap", "apt", "dnf", httpProxy=PROXY, credentials={"file": "proxy-login"})
    work.write("proxy-login", f"alice:{password}\n")
    theirs = work.write("theirs", f"#cloud-config\nruncmd: [set -e, {download}, env]\n")
    config = read(user_data(work, policy, "--into", theirs, "--embed-credentials"))["config"]
    node.run("rm", "-rf", "/etc/apt/apt.conf.d", "/etc/apt/apt.conf")
    node.path("/etc/dnf/dnf.conf").write_text("[main]\nretries=1\n[last]\nenabled=0")
    write_files(node, config["write_files"])

    assert "_proxy" not in node.run(need("dash"), "-c", "\n".join(config["runcmd"])).stdout.lower()
    apt = (need("/usr/lib/apt/apt-helper"), "-o", "APT::Sandbox::User=root", "download-file")
    node.run(*apt, f"http://{MIRROR}/package", "/run/package")
    dnf = (f"--repofrompath=r,http://{MIRROR}/", "--repo=r", "--releasever=9", "--setopt=cachedir=/run/dnf")
    node.run(need("dnf"), *dnf, "makecache", check=False)
    admitted = {request.target for request in squid.requests() if (request.status, request.user) == ("200", "alice")}
    assert admitted == {f"http://{MIRROR}/{path}" for path in ("program", "package", "repodata/repomd.xml")}
    assert not node.path("/run/ran").exists()
