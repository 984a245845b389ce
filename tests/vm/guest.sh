#!/bin/bash
# `apply`, the relay's service and `rollback` under real systemd. scripts/check-vm runs this inside its machine.
set -euo pipefail
[ "$(systemd-detect-virt --vm)" = qemu ] && [ "$(ls /sys/class/net)" = lo ] || { echo "only for check-vm" >&2; exit 2; }
trap 'echo "FAILED at line $LINENO"; journalctl --no-pager -n 40 -u "outroute-*"' ERR
cd /root
export NO_COLOR=1

step() { echo "== $*"; }
environment() { tr '\0' '\n' <"/proc/$(systemctl show -P MainPID containerd)/environ"; }
fails() { ! "$@"; }
eventually() { for _ in $(seq 60); do "$@" && return; sleep 1; done; false; }
settings() { find /etc/outroute /etc/systemd/system -type f -exec md5sum {} + 2>/dev/null | sort || true; }
fetch() { curl -qsS --noproxy '' --proxy http://127.0.0.1:23500 -o /dev/null "https://$1:8443/"; }

# set_password TEXT: in the policy's file, and as the only one that Squid takes.
set_password() {
  echo "alice:$1" >login
  echo "alice:$(openssl passwd -apr1 "$1")" >/etc/squid/logins
  systemctl restart squid
}

# policy PORT SCOPE_FIELDS
policy() {
  cat >policy.yaml <<POLICY
apiVersion: outroute.dev/v1alpha1
kind: ProxyPolicy
spec:
  httpsProxy: http://127.0.0.1:$1
  credentials: {file: login}
  scopes: [{name: images, components: [containerd], $2}]
POLICY
}

step "a registry, Squid with a password, and containerd with a variable of its own"
echo '127.0.0.1 localhost registry.example other.example' >/etc/hosts
certificate=/usr/local/share/ca-certificates/registry.crt
openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=registry -keyout key -out $certificate \
  -addext subjectAltName=DNS:registry.example,DNS:other.example 2>/dev/null
cat $certificate >>/etc/ssl/certs/ca-certificates.crt
openssl s_server -quiet -www -accept 127.0.0.1:8443 -cert $certificate -key key &
cat >/etc/squid/squid.conf <<'SQUID'
http_port 127.0.0.1:3128
http_port 127.0.0.1:3129
auth_param basic program /usr/lib/squid/basic_ncsa_auth /etc/squid/logins
acl users proxy_auth REQUIRED
http_access allow users
dns_nameservers 127.0.0.1
pinger_enable off
shutdown_lifetime 0 seconds
SQUID
set_password 'p@ss w%41#$"é'
printf 'version = 2\n[plugins."io.containerd.grpc.v1.cri"]\nsandbox_image = "registry.example:8443/pause:3"\n' \
  >/etc/containerd/config.toml
mkdir /etc/systemd/system/containerd.service.d
cat >/etc/systemd/system/containerd.service.d/own.conf <<'UNIT'
[Service]
Environment=S3_ENDPOINT=kept ALL_PROXY=http://stale.example
ExecStartPre=/bin/sh -c '! printenv HTTPS_PROXY | grep -q :3129'
UNIT
systemctl daemon-reload
systemctl restart containerd
before=$(settings)

step "without --restart nothing runs anew, and the audit sees that"
policy 3128 ''
outroute apply policy.yaml
fails grep -q HTTPS_PROXY <(environment)
outroute collect | sh >node.tar
grep -q not-restarted <(outroute audit --root node.tar)

step "--restart puts the settings into effect, and hides the password"
outroute apply policy.yaml --restart
grep -q '^HTTPS_PROXY=http://alice:p%40ss%20w%2541%23%24%22%C3%A9@127.0.0.1:3128$' <(environment)
grep -q S3_ENDPOINT=kept <(environment)
fails grep -q ALL_PROXY <(environment)
fails grep -q p%40ss <(systemctl show containerd)
outroute apply policy.yaml --check
outroute probe policy.yaml --root /

step "a service that does not come back takes the change back with it"
policy 3129 ''
fails outroute apply policy.yaml --restart
systemctl is-active containerd
grep -q '^HTTPS_PROXY=.*:3128$' <(environment)

step "the relay runs hardened, starts at boot, and holds the password alone"
policy 3128 'only: [registry.example], relayPort: 23500'
outroute apply policy.yaml --restart
grep -q '^HTTPS_PROXY=http://127.0.0.1:23500$' <(environment)
relay=$(systemctl show -P MainPID outroute-relay-images)
[ "$(stat -c %u "/proc/$relay")" != 0 ]
grep -q outroute-relay-images <(systemctl show -P Wants multi-user.target)
fetch registry.example
fetch other.example
eventually grep -q 'TCP_TUNNEL/200.*registry.example' /var/log/squid/access.log
fails grep -q other.example /var/log/squid/access.log

step "a new password reaches the relay with no restart"
runtime=$(systemctl show -P MainPID containerd)
set_password second
fails fetch registry.example
outroute apply policy.yaml --restart
eventually fetch registry.example
[ "$(systemctl show -P MainPID outroute-relay-images) $(systemctl show -P MainPID containerd)" = "$relay $runtime" ]

step "rollback restores each file, and stops the relay"
for _ in 1 2 3; do outroute rollback --restart; done
[ "$(settings)" = "$before" ]
grep -q ALL_PROXY <(environment)
fails systemctl is-active outroute-relay-images outroute-login-images.path

echo "every step passed"
