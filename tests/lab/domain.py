"""A Windows domain's stand-ins on the outside of a node: real winbind, an MIT KDC, and Squids that ask them."""

import re

from tests.lab.node import OUTSIDE_ADDRESS, PROXY_ADDRESS
from tests.lab.programs import missing, need

HOST, REALM = "proxy.corp.example", "CORP.EXAMPLE"
PASSWORD = "p@ss:W0rd#1"
TRIES = 3  # Wrong passwords in a row that lock the account.
# Only the proxies resolve these.
ORIGIN, REGISTRY, OPEN, DENIED = (f"{name}.outside.example" for name in ("origin", "registry", "open", "denied"))

_SAMBA = """
[global]
server role = standalone server
netbios name = CORP
workgroup = LAB
ntlm auth = ntlmv2-only
passdb backend = tdbsam:{folder}/passdb.tdb
private dir = {folder}
state directory = {folder}
cache directory = {folder}
lock directory = {folder}
log file = {folder}/winbind.log
interfaces = lo
disable netbios = yes
rpc start on demand helpers = no
idmap config * : range = 10000-19999
"""
_KERBEROS = f"""
[libdefaults]
default_realm = {REALM}
dns_lookup_kdc = false
dns_canonicalize_hostname = false
rdns = false
[realms]
{REALM} = {{{{
  kdc = {PROXY_ADDRESS}:88
  database_name = {{folder}}/principal
  key_stash_file = {{folder}}/stash
  kdc_listen = {PROXY_ADDRESS}:88
  kdc_tcp_listen = {PROXY_ADDRESS}:88
}}}}
[logging]
kdc = FILE:{{folder}}/kdc.log
"""


def need_kerberos_extra():
    try:
        import krb5  # noqa: F401
    except ImportError:
        missing("the extra `kerberos` is missing")


class Domain:
    """One account, alice. winbind and the KDC count her wrong passwords apart."""

    def __init__(self, node):
        self.node, self.folder = node, node.folder / "domain"
        self.folder.mkdir()
        self.keytab, self._samba = self.folder / "alice.keytab", self.folder / "smb.conf"
        self._samba.write_text(_SAMBA.format(folder=self.folder))
        (self.folder / "hosts").write_text(f"{OUTSIDE_ADDRESS} {ORIGIN} {REGISTRY} {OPEN} {DENIED}\n")
        node.path("/etc/krb5.conf").write_text(_KERBEROS.format(folder=self.folder))
        with node.path("/etc/passwd").open("a") as users:
            users.write("alice:x:4242:0::/:/bin/false\n")
        node.run("mkdir", "-p", "/run/samba", "/var/log/samba")
        node.run(need("pdbedit"), "-s", self._samba, "-a", "-t", "-u", "alice", input=f"{PASSWORD}\n" * 2)
        node.run("pdbedit", "-s", self._samba, "-P", "bad lockout attempt", "-C", TRIES)
        winbind = node.start("winbind", need("winbindd"), "-F", "--no-process-group", "-s", self._samba)
        self._profile = {"KRB5_KDC_PROFILE": "/etc/krb5.conf"}
        node.run(need("kdb5_util"), "create", "-s", "-P", "the master key", env=self._profile)
        self.kadmin(
            f"addpol -maxfailure {TRIES} users",
            f"addprinc -policy users +requires_preauth -pw {PASSWORD} alice",
            f"ktadd -norandkey -k {self.keytab} alice",
            f"addprinc -randkey HTTP/{HOST}",
            f"ktadd -k {self.folder}/squid.keytab HTTP/{HOST}",
        )
        self.kdc = node.start("kdc", need("krb5kdc"), "-n", env=self._profile, outside=True)
        self.kdc.wait_for(lambda: node.is_listening(88, outside=True))
        winbind.wait_for(lambda: node.run(need("wbinfo"), "-p", check=False).returncode == 0)

    def kadmin(self, *commands):
        return self.node.run(need("kadmin.local"), "-p", "lab", input="\n".join(commands), env=self._profile).stdout

    def wrong_passwords(self, scheme):
        """Since the last good one."""
        if scheme == "kerberos":
            return int(re.search(r"Failed password attempts: (\d+)", self.kadmin("getprinc alice"))[1])
        account = self.node.run("pdbedit", "-s", self._samba, "-v", "-u", "alice").stdout
        return int(re.search(r"Bad password count *: (\d+)", account)[1])

    def unlock(self):
        self.node.run("pdbedit", "-s", self._samba, "-u", "alice", "-z", "-c", "[]")
        self.kadmin("modprinc -unlock alice")

    def squid(self, scheme, port):
        """A Squid that offers this scheme alone. Its log is `access_log`."""
        # Squid cannot drop privileges in a one-user namespace, and ntlm_auth trusts only root's socket.
        winbind = f"{need('unshare')} -r {need('ntlm_auth')} --configfile={self._samba} --domain=CORP"
        kerberos = f"{need('negotiate_kerberos_auth')} -k {self.folder}/squid.keytab -s HTTP/{HOST}"
        authentication = {
            "ntlm": f"ntlm program {winbind} --helper-protocol=squid-2.5-ntlmssp\nauth_param ntlm children 40 idle=1",
            "basic": f"basic program {winbind} --helper-protocol=squid-2.5-basic\nauth_param basic casesensitive on",
            "kerberos": f"negotiate program {kerberos}",
        }[scheme]
        access_log, config = self.folder / f"access-{port}.log", self.folder / f"squid-{port}.conf"
        lines = [
            *(f"http_port {PROXY_ADDRESS}:{port}", f"visible_hostname {HOST}", f"auth_param {authentication}"),
            *("pid_filename none", "cache deny all", "pinger_enable off", "netdb_filename none"),
            *(
                "max_filedescriptors 1024",
                "dns_nameservers 127.0.0.1",
                "dns_timeout 1 second",
                "dns_retransmit_interval 1 second",
            ),
            f"hosts_file {self.folder}/hosts",
            *(f"cache_log {self.folder}/cache-{port}.log", "logformat lab %rm %ru %>Hs %un"),
            f"access_log stdio:{access_log} lab",
            *(f"acl open dstdomain -n {OPEN}", f"acl denied dstdomain -n {DENIED}", "acl known proxy_auth REQUIRED"),
            *("http_access allow open", "http_access deny !known", "http_access deny denied", "http_access allow all"),
        ]
        config.write_text("\n".join(lines) + "\n")
        command = (
            "unshare",
            "--map-user=1000",
            "--map-group=1000",
            need("squid"),
            "-N",
            "-n",
            f"lab{port}",
            "-f",
            config,
        )
        squid = self.node.start(f"squid-{port}", *command, env={"KRB5RCACHEDIR": str(self.folder)}, outside=True)
        squid.url, squid.access_log = f"http://{HOST}:{port}", access_log
        return squid.wait_for(lambda: self.node.is_listening(port, outside=True))
