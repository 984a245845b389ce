"""An emulated Debian machine that takes the place of a lab node, so that its only way out is the lab's Squid."""

import shlex
import shutil
import subprocess
import time
from pathlib import Path

import yaml

from tests.lab.images import REGISTRY
from tests.lab.node import ADDRESS, PROXY_ADDRESS
from tests.lab.programs import need

# The lab's node keeps this address. It is the machine's gateway, and forwards nothing.
GATEWAY = "10.0.0.2"
PATIENCE = 3 * 3600

_BRIDGE = f"""
sysctl -qw net.ipv4.ip_forward=0
sysctl -qwe net.ipv6.conf.all.disable_ipv6=1 net.ipv6.conf.default.disable_ipv6=1
ip addr flush eth0
ip link add br0 up type bridge
ip tuntap add tap0 mode tap
for link in eth0 tap0; do ip link set $link up master br0; done
ip addr add {GATEWAY}/24 dev br0
"""

# What a node's image holds before its first boot. None of it names a proxy.
_IMAGE = {
    "/etc/hosts": f"127.0.0.1 localhost\n{ADDRESS} cp1 api.corp.example\n{PROXY_ADDRESS} proxy.corp.example\n",
    "/etc/hostname": "cp1\n",
    "/etc/resolv.conf": "nameserver 127.0.0.1\n",
    "/etc/sysctl.d/kubernetes.conf": "net.ipv4.ip_forward = 1\n",
    "/etc/ssh/sshd_config.d/slow.conf": "LoginGraceTime 0\nUsePAM no\n",
    "/etc/systemd/network/eth0.network": f"""
[Match]
Name=eth0
[Network]
Address={ADDRESS}/24
Gateway={GATEWAY}
LinkLocalAddressing=no
""",
    # With this one data source, cloud-init asks no metadata service.
    "/etc/cloud/cloud.cfg.d/zz-lab.cfg": yaml.safe_dump(
        {"datasource_list": ["NoCloud"], "network": {"config": "disabled"}, "apt": {"preserve_sources_list": True}}
        | {"disable_root": False, "ssh_genkeytypes": ["ed25519"], "locale": False}
    ),
    "/var/lib/cloud/seed/nocloud/meta-data": "instance-id: cp1\nlocal-hostname: cp1\n",
    "/etc/containerd/config.toml": f"""
version = 2
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "{REGISTRY}/pause:1"
cni.bin_dir = "/usr/lib/cni"
[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc]
runtime_type = "io.containerd.runc.v2"
options.SystemdCgroup = true
""",
    "/etc/cni/net.d/lab.conflist": """{"cniVersion": "0.4.0", "name": "lab", "plugins": [
  {"type": "bridge", "isDefaultGateway": true, "ipam": {"type": "host-local", "subnet": "10.244.0.0/24"}}]}
""",
    "/etc/systemd/system/kubelet.service": """
[Service]
EnvironmentFile=-/var/lib/kubelet/kubeadm-flags.env
ExecStart=/usr/local/bin/kubelet --config=/var/lib/kubelet/config.yaml --kubeconfig=/etc/kubernetes/kubelet.conf \\
  --bootstrap-kubeconfig=/etc/kubernetes/bootstrap-kubelet.conf $KUBELET_KUBEADM_ARGS
Restart=always
RestartSec=10
""",
}


class Machine:
    """Boots from `root`, a tree that debootstrap made, with these programs and this user data."""

    def __init__(self, node, root, programs, user_data):
        self.node = node
        self.key = node.folder / "ssh-key"
        node.run(need("ssh-keygen"), "-q", "-t", "ed25519", "-N", "", "-f", self.key)
        files = _IMAGE | {"/var/lib/cloud/seed/nocloud/user-data": user_data}
        files["/root/.ssh/authorized_keys"] = self.key.with_suffix(".pub").read_text()
        disk = self._make_disk(root, programs, files)
        node.run("sh", "-ec", _BRIDGE)
        options = "root=/dev/vda rw panic=-1 console=ttyS0 net.ifnames=0 ipv6.disable=1 mitigations=off"
        # -icount runs the machine's clock by the instructions done, so a slow or busy host causes no time-out in it.
        self.qemu = node.start(
            *("console", need("qemu-system-x86_64"), "-accel", "tcg", "-icount", "shift=0"),
            *("-smp", "1", "-m", "3072", "-nodefaults", "-display", "none", "-serial", "stdio", "-no-reboot"),
            *("-kernel", root / "vmlinuz", "-initrd", root / "initrd.img"),
            *("-append", f"{options} systemd.wants=systemd-networkd.service"),
            *("-drive", f"file={disk},format=raw,if=virtio,cache=unsafe", "-device", "virtio-rng-pci"),
            *("-nic", "tap,ifname=tap0,script=no,downscript=no,model=virtio-net-pci"),
        )
        self.ssh_options = [
            *("-F", "/dev/null", "-i", str(self.key), "-oBatchMode=yes", "-oLogLevel=ERROR"),
            *("-oStrictHostKeyChecking=no", "-oUserKnownHostsFile=/dev/null", "-oKexAlgorithms=curve25519-sha256"),
        ]
        self.wait_for("true")

    def _make_disk(self, root, programs, files):
        for path, text in files.items():
            file = Path(root, path.lstrip("/"))
            file.parent.mkdir(parents=True, exist_ok=True)
            file.unlink(missing_ok=True)
            file.write_text(text)
        for path in programs:
            shutil.copy(path, root / "usr/local/bin")
        disk = self.node.folder / "disk"
        subprocess.run([need("mke2fs"), "-q", "-t", "ext4", "-d", root, disk, "8G"], check=True)
        return disk

    def run(self, script, input="", check=True):
        """Run shell commands in it, as root."""
        script = f"export KUBECONFIG=/etc/kubernetes/admin.conf NO_COLOR=1; set -e; {script}"
        command = self.node.command([need("ssh"), *self.ssh_options, f"root@{ADDRESS}", script])
        result = subprocess.run(
            command, env=self.node.env(), input=input, capture_output=True, text=True, timeout=PATIENCE
        )
        assert not (check and result.returncode), f"{script} failed:\n{result.stdout}\n{result.stderr}"
        return result

    def write(self, path, text):
        self.run(f"cat >{shlex.quote(path)}", input=text)

    def wait_for(self, script, input=""):
        """Run it until it succeeds."""
        deadline = time.monotonic() + PATIENCE
        while (result := self.run(script, input, check=False)).returncode:
            assert self.qemu.process.poll() is None, f"the machine stopped:\n{self.qemu.log[-3000:]}"
            assert time.monotonic() < deadline, f"timed out waiting for {script}:\n{result.stdout}\n{result.stderr}"
            time.sleep(30)  # Each try costs the machine seconds.
        return result
