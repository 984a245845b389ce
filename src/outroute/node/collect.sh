#!/bin/sh
# Packs this node's proxy settings for `outroute audit --root`, as a tar archive on standard output:
#
#     outroute collect | ssh NODE sudo sh > NODE.tar
#
# It only reads, and makes no temporary file. Keys, tokens, passwords, comment lines and other programs' variables
# are left out; `tar xOf NODE.tar` shows all that is in. An argument names a folder to pack in place of /.

UNITS='@UNITS@'
CLOUD_CONFIGS='@CLOUD_CONFIGS@'

main() {
  if [ -t 1 ]; then
    echo 'outroute collect: the archive goes to standard output; send that to a file, and use ssh without -t' >&2
    return 2
  fi
  root=${1:-/}
  if [ ! -d "$root" ]; then
    echo "outroute collect: $root is not a folder" >&2
    return 2
  fi
  root=${root%/}
  export LC_ALL=C COLLECT_ROOT="$root"
  # awk cannot write a NUL everywhere, so it writes \001 in its place.
  { list_files && list_daemons && echo end; } | awk "$REDACT$PACK" | tr '\001' '\000'
}

# offer KIND PATTERN...: a line for each file that matches. KIND says how it is redacted.
offer() {
  kind=$1
  shift
  blanks=$IFS IFS= # A pattern may hold a space.
  for pattern; do
    for file in "$root"$pattern; do
      # shellcheck disable=SC2012
      if [ -h "$file" ] && [ -c "$file" ]; then
        printf 'masked - %s\n' "${file#"$root"}"
      elif [ -f "$file" ] && [ -r "$file" ] && [ "$kind" != withheld ]; then
        printf '%s %s %s\n' "$kind" "$(ls -ldL "$file" | cut -c 2-10)" "${file#"$root"}"
      elif [ -f "$file" ]; then
        [ "$kind" = withheld ] || echo "outroute collect: cannot read $file; run this as root" >&2
        printf 'withheld - %s\n' "${file#"$root"}"
      fi
    done
  done
  IFS=$blanks
}

# offer_named OFFERS: offer the files that those files name.
offer_named() {
  printf '%s\n' "$1" | awk "$NAMED" | while read -r kind path; do offer "$kind" "$path"; done
}

# A file that is offered twice is redacted as its first offer says.
list_files() {
  offers=$(offer_units && offer_settings)
  named=$offers
  # A unit names a file of variables, that a cloud's config, and that one more.
  for _ in 1 2 3; do
    named=$(offer_named "$named")
    printf '%s\n' "$named"
  done
  printf '%s\n' "$offers"
  offer_strays
}

offer_units() {
  for base in /etc /run /usr/local/lib /lib /usr/lib; do
    offer unit "$base/systemd/system.conf" "$base/systemd/system.conf.d/*.conf"
    for folder in "$base/systemd/system" "$base/systemd/system.control"; do
      offer unit "$folder/service.d/*.conf"
      for unit in $UNITS k3s- rke2- kube- snap.microk8s.daemon-containerd; do
        offer unit "$folder/$unit.service" "$folder/$unit.service.d/*.conf"
      done
    done
  done
}

offer_settings() {
  offer variables /etc/environment '/etc/outroute/*.env' /var/snap/microk8s/current/args/containerd-env
  offer withheld '/etc/outroute/*.login' '/etc/apt/auth.conf.d/*' /etc/apt/auth.conf \
    '/var/lib/rancher/rke2/agent/images/*'
  offer settings /etc/hostname /etc/os-release '/etc/outroute/relay-*.yaml' /var/lib/kubelet/config.yaml \
    '/etc/kubernetes/*.conf' '/etc/kubernetes/manifests/*' '/var/lib/rancher/rke2/agent/pod-manifests/*' \
    '/etc/rancher/*/config.yaml' '/etc/rancher/*/config.yaml.d/*' '/etc/rancher/*/registries.yaml' \
    /etc/containerd/config.toml '/etc/containerd/certs.d/*/hosts.toml' /etc/crio/crio.conf '/etc/crio/crio.conf.d/*' \
    /etc/containers/registries.conf '/etc/containers/registries.conf.d/*' /etc/docker/daemon.json \
    /root/.docker/config.json /etc/apt/apt.conf '/etc/apt/apt.conf.d/*' /etc/dnf/dnf.conf /etc/yum.conf
  snap=/var/snap/microk8s/current/args
  offer settings /etc/k0s/k0s.yaml /etc/k0s/containerd.toml '/etc/k0s/containerd.d/*.toml' /var/lib/k0s/kubelet.conf \
    /kind/version "$snap/kube-apiserver" "$snap/kube-proxy" "$snap/kubelet" "$snap/containerd-template.toml" \
    "$snap/certs.d/*/hosts.toml"
  for name in $CLOUD_CONFIGS; do
    offer settings "/etc/kubernetes/$name" "/etc/cloud/$name" "/etc/config/$name"
  done
  for folder in /etc/cni/net.d /etc/kubernetes/cni/net.d /var/lib/rancher/k3s/agent/etc/cni/net.d \
    /var/snap/microk8s/current/args/cni-network; do
    offer settings "$folder/*kubeconfig*" "$folder/*/*kubeconfig*" "$folder/*.conf" "$folder/*.conflist"
  done
  offer repository /etc/apt/sources.list '/etc/apt/sources.list.d/*' '/etc/yum.repos.d/*'
}

# Where people put proxy variables that a service never gets. Nothing else is taken from these files.
offer_strays() {
  offer stray /etc/profile '/etc/profile.d/*' /etc/bash.bashrc /etc/bashrc /root/.bashrc /root/.profile \
    /etc/sysconfig/proxy
  for base in /etc /run /usr/local/lib /lib /usr/lib; do
    for unit in $UNITS; do
      offer stray "$base/systemd/system/$unit.service.d/*"
    done
    offer stray "$base/systemd/system/service.d/*"
  done
  for unit in $UNITS; do
    offer stray "/etc/default/$unit" "/etc/sysconfig/$unit"
    for folder in /etc/systemd /etc/systemd/system /etc/systemd/user; do
      offer stray "$folder/$unit*" "$folder/$unit*/*"
    done
  done
}

list_daemons() {
  [ -z "$root" ] || return 0
  for unit in $UNITS; do
    pid=$(systemctl show --property=MainPID "$unit" 2>/dev/null) || continue
    pid=${pid#MainPID=}
    if [ "${pid:-0}" != 0 ] && variables=$(tr '\000\n' '\n ' 2>/dev/null <"/proc/$pid/environ"); then
      echo "daemon - $unit"
      printf '%s\n' "$variables" | sed -n 's/^[A-Za-z_]*[Pp][Rr][Oo][Xx][Yy]=/variable - &/p'
    fi
  done 2>/dev/null
}

# From offers, the kind and the path of each file that those files name.
NAMED='
BEGIN {
  FLAG = "(--((bootstrap-)?kubeconfig|cloud-config|auth[a-z]*-config|[a-z-]*webhook-config-file)|clouds-file)[= \t\"]+"
  FLAG = FLAG "/[^] \t\",\047]*"
}

function names_in(line, unit,    path) {
  sub(/[ \t\r]+$/, "", line)
  if (sub(/^[ \t]*EnvironmentFile[ \t]*=[ \t]*-?/, "", line)) {
    gsub(/%[Np]/, unit, line)
    gsub(/%n/, unit ".service", line)
    gsub(/%E/, "/etc", line)
    if (line ~ /^\//) print "variables", line
  } else if (line ~ /^[ \t"]*staticPodPath"?:/ && match(line, "/[^ \t\",\047]*")) {
    path = substr(line, RSTART, RLENGTH)
    sub(/\/$/, "", path)
    print "settings", path "/*"
  } else if (sub(/.*kubeConfigFile"?:/, "", line) && match(line, "/[^] \t\",}\047]*")) {
    print "settings", substr(line, RSTART, RLENGTH)
  } else if (line ~ /^[ \t]*config_path[ \t]*=/) {
    while (match(line, "/[^:\"\047]*")) {
      path = substr(line, RSTART, RLENGTH)
      line = substr(line, RSTART + RLENGTH)
      sub(/\/$/, "", path)
      print "settings", path "/*/hosts.toml"
    }
  }
  # The --config of any other program could hold anything.
  if (unit ~ /scheduler/) sub(/--config/, "--kubeconfig", line)
  while (match(line, FLAG)) {
    path = substr(line, RSTART, RLENGTH)
    line = substr(line, RSTART + RLENGTH)
    print "settings", substr(path, index(path, "/"))
  }
}

$1 ~ /^(unit|variables|settings)$/ {
  file = unit = ENVIRON["COLLECT_ROOT"] substr($0, length($1) + length($2) + 3)
  sub(/\.service(\.d\/.*)?$/, "", unit)
  sub(/.*\//, "", unit)
  while ((getline line <file) > 0) names_in(line, unit)
  close(file)
}
'

# Each file keeps its number of lines, so that a finding points at the right one.
REDACT='
BEGIN {
  Q = "\047"
  QUOTE = "[\"" Q "]"
  SECRET = "pass(wd|word|phrase)|(^|[-_.])(pass|pwd|auth|authorization|data|key|keys)$|secret|token|credential"
  SECRET = SECRET "|(api|access|private|account|client)[-_]?key|keydata|^-t$"
  WANTED = "proxy$|_args$|opts$|options$|^(k3s|rke2)_(url|node_name)$|^aws_(default_)?region$"
  WANTED = WANTED "|^kubelet_|^etcd_initial_cluster$|^kubernetes_service_(host|port)$"
  NAME = "[A-Za-z0-9_.-]+" QUOTE "?[ \t]*[=:][ \t]*"
  NAME = NAME "|(--[A-Za-z0-9_.-]+|[ \t" Q "]-t)(" QUOTE "?,[ \t]*|" QUOTE "?([ \t]+|$))"
  CONTROL = "[\001-\010\016-\037]"
  ASSIGNMENT = "[A-Za-z_]*_[Pp][Rr][Oo][Xx][Yy][ \t]*=[ \t]*" QUOTE "?[^ \t\r,\"" Q "]*(, *[^ \t\r,\"" Q "]*)*"
  URL_START = "://|([Pp][Rr][Oo][Xx][Yy]|value)" QUOTE "?[ \t]*[=: ][ \t]*" QUOTE "?"
}

# A password becomes ***. If one of its characters breaks the URL or the unit, a stand-in for that stays.
function login(text, kind,    colon, password, flaw) {
  colon = index(text, ":")
  password = substr(text, colon + 1)
  if (kind == "unit") gsub(/%%/, "", password)
  flaw = password ~ /[#?]/ || index(password, "/") ? "#" : password ~ / / && kind != "unit" ? " " : ""
  if (kind != "unit" && password ~ /%([^0-9A-Fa-f]|.[^0-9A-Fa-f]|.?$)/) flaw = "%"
  if (kind == "unit" && password ~ /%[A-Za-z0-9]/) flaw = password ~ /%[0-9]/ ? "%40" : "%C3"
  return (colon ? substr(text, 1, colon) : "redacted:") "***" flaw
}

function without_logins(line, kind,    done, part, at) {
  while (match(line, URL_START)) {
    done = done substr(line, 1, RSTART + RLENGTH - 1)
    line = substr(line, RSTART + RLENGTH)
    if (line ~ /^[A-Za-z0-9]+:\/\//) continue
    part = match(line, "://|[Pp][Rr][Oo][Xx][Yy]=|\"(,? *\"[A-Za-z_-]+[\"=]|[}])") ? substr(line, 1, RSTART - 1) : line
    if (!match(part, /.*@/)) continue
    at = RLENGTH
    done = done login(substr(part, 1, at - 1), kind)
    line = substr(line, at)
  }
  return done line
}

# The length of the value at the start of the text. `opened` is the quote that came before its name.
function value_length(text, opened, is_first,    quote, i) {
  quote = substr(text, 1, 1) ~ QUOTE ? substr(text, 1, 1) : opened
  if (quote == "" && is_first) return match(text, /[ \t]*\\$/) ? RSTART - 1 : length(text)
  if (quote == "") return match(text, "[ \t}]|" QUOTE "([] \t,]|$)") ? RSTART - 1 : length(text)
  for (i = 2; i <= length(text); i++) {
    if (substr(text, i, 1) == "\\" || substr(text, i, 2) == Q Q) i++
    else if (substr(text, i, 1) == quote) return substr(text, 1, 1) == quote ? i : i - 1
  }
  return length(text)
}

# With `strict`, the line holds variables, and every one that is not known to matter counts as a secret.
function without_secrets(line, strict, next_line,    done, head, name, before, is_secret, is_first, size, quote) {
  while (match(line, NAME)) {
    done = done substr(line, 1, RSTART - 1)
    head = substr(line, RSTART, RLENGTH)
    line = substr(line, RSTART + RLENGTH)
    before = substr(done, length(done))
    is_first = done ~ ("^[ \t-]*" QUOTE "?$") && head ~ /[=:]/ && !strict
    done = done head
    match(head, /[A-Za-z0-9_.-]+/)
    name = tolower(substr(head, RSTART, RLENGTH))
    if (head ~ /[A-Za-z0-9_.-]:$/ && line != "") continue
    is_secret = name ~ SECRET || (strict && head ~ /=/ && name !~ /^-/ && before !~ /[=,]/ && name !~ WANTED)
    if (name == "name") variable = first_word(line)
    if (name == "value") {
      if (done ~ /[-{][ \t]*"?value/) variable = first_word(substr(next_line, index(next_line, "name:") + 5))
      is_secret = variable !~ WANTED || variable ~ SECRET
      variable = ""
    }
    if (!is_secret || line ~ /^(true|false)[, \t]*$/ || name == "certificate-authority-data") continue
    if (name ~ /-file$/ && line ~ /^\//) continue
    if (is_first) hidden_below = indent
    if (line ~ /^[\\,]?[ \t\r]*$/) hides_next = head !~ /:/
    if (line ~ /^([\\,{[]|[|>][-+]?)?[ \t\r]*$/) continue
    if (line ~ /^[{[]/) {
      size = match(line, line ~ /^[{]/ ? "[}]" : "]") ? RSTART : length(line)
      quote = "\""
    } else {
      size = value_length(line, before ~ QUOTE && head !~ QUOTE && head ~ /=/ ? before : "", is_first)
      quote = line ~ ("^" QUOTE) ? substr(line, 1, 1) : ""
    }
    if (head ~ QUOTE "[ \t]*:" && quote == "") quote = "\""
    done = done quote "redacted" quote
    line = substr(line, size + 1)
  }
  return done line
}

function first_word(text) {
  return match(text, /[A-Za-z0-9_]+/) ? tolower(substr(text, RSTART, RLENGTH)) : ""
}

function is_open(line,    copy) {
  copy = line
  return gsub(/"/, "", copy) % 2 || gsub(Q, "", copy) % 2
}

# The proxy assignments of a line that may be anything, such as a command.
function only_assignments(line,    done) {
  line = without_logins(line, "unit")
  while (match(line, ASSIGNMENT)) {
    done = done substr(line, RSTART, RLENGTH) " "
    line = substr(line, RSTART + RLENGTH)
  }
  return done
}

# Some repositories have a token in their path.
function without_paths(line,    done) {
  while (match(line, "://[^/ ]*/")) {
    done = done substr(line, 1, RSTART + RLENGTH - 1)
    line = substr(line, RSTART + RLENGTH)
    sub(/^[^ ]*/, "", line)
  }
  return done line
}

function redacted(line, kind, next_line,    strict, was_continued, prefix) {
  # systemd reads on past a comment, but not past an empty line.
  if (kind == "unit" && is_continued && line ~ /^[ \t]*[#;]/) return "#"
  was_continued = is_continued
  is_continued = line ~ /\\\r?$/
  indent = match(line, /[^ \t]/) ? RSTART : 1000
  if (hidden_below && indent > hidden_below) return ""
  hidden_below = 0
  if (in_pem || line ~ /^[ \t]*-----BEGIN /) {
    in_pem = line !~ /-----END /
    return ""
  }
  if (sub(/-----BEGIN .*-----END [A-Z ]*-----/, "redacted", line) == 0 && sub(/-----BEGIN .*/, "", line)) in_pem = 1
  if (line ~ /^[ \t]*(#|;|\/\/)/) return line ~ /^# (outroute:|Written by outroute)/ ? line : ""
  if (kind == "stray") return only_assignments(line)
  if (hides_next) {
    hides_next = 0
    match(line, /^[ \t]*(- )?/)
    return substr(line, 1, RLENGTH) "\"redacted\"" (is_continued ? " \\" : line ~ /,$/ ? "," : "")
  }
  if (kind == "variables") {
    if (!was_continued && !in_quotes) {
      prefix = line
      sub(/^[ \t]*export[ \t]/, "", prefix)
      is_wanted = line ~ /=/ && first_word(prefix) ~ WANTED
    }
    if (is_open(line)) in_quotes = !in_quotes
    if (!is_wanted) return ""
    strict = 1
  }
  prefix = ""
  if (kind == "unit" && !was_continued) {
    in_environment = match(tolower(line), /^[ \t]*(default)?env[a-z]*[ \t]*=/)
    if (in_environment) {
      prefix = substr(line, 1, RLENGTH)
      line = substr(line, RLENGTH + 1)
    }
    is_wanted = in_environment || line ~ /^[^=]*\[|^[ \t]*(ExecStart|UnsetEnvironment)[ \t]*=/
    is_wanted = is_wanted || tolower(line) ~ /^[^=]*_proxy[ \t]*=/
  }
  if (kind == "unit" && !is_wanted) return ""
  line = without_secrets(without_logins(line, kind), strict || (kind == "unit" && in_environment), next_line)
  return prefix (kind == "repository" ? without_paths(line) : line)
}

# Sets is_binary, for a file such as a packed backup, which cannot be redacted.
function contents(file, kind,    lines, count, line, i, text) {
  is_binary = file ~ /\.tar$/
  while (!is_binary && (getline line <file) > 0) {
    lines[++count] = line
    is_binary = kind != "stray" && line ~ CONTROL
  }
  close(file)
  hidden_below = hides_next = in_pem = in_quotes = is_continued = 0
  for (i = 1; i <= count && !is_binary; i++) text = text redacted(lines[i], kind, lines[i + 1]) "\n"
  return text
}
'

# The ustar format, written here so that the redacted text needs no file to stand in.
PACK='
function padded(text, size) {
  return text substr(NULS, 1, size - length(text))
}

function member(name, type, mode, text, target,    head, tail, sum, i) {
  if (length(name) > 100) member("././@LongLink", "L", 420, name "\001")
  head = padded(substr(name, 1, 100), 100) sprintf("%07o\001%07o\001%07o\001%011o\001%011o\001", mode, 0, 0, length(text), NOW)
  tail = padded(type padded(target, 100) "ustar  ", 356)
  sum = 256
  for (i = 1; i <= 504; i++) sum += CODE[substr(head tail, i, 1)]
  printf "%s%06o\001 %s%s%s", head, sum, tail, text, substr(NULS, 1, (512 - length(text) % 512) % 512)
}

function mode_of(letters,    i, mode) {
  for (i = 1; i <= 9; i++) mode = mode * 2 + (substr(letters, i, 1) ~ /[rwxst]/)
  return mode
}

function close_daemon() {
  if (daemon != "") member("run/outroute/environ/" daemon, "0", 384, environment)
  daemon = environment = ""
}

BEGIN {
  for (i = 2; i < 256; i++) CODE[sprintf("%c", i)] = i
  for (i = 0; i < 512; i++) NULS = NULS "\001"
  srand()
  NOW = srand()
  member("run/outroute/format", "0", 420, "1\n")
}

{ rest = substr($0, length($1) + length($2) + 3) }
$1 == "daemon" { close_daemon(); daemon = rest; next }
$1 == "variable" { environment = environment without_logins(rest) "\n"; next }
$1 == "end" { close_daemon(); member("run/outroute/complete", "0", 420, "\n"); printf "%s%s", NULS, NULS; next }
rest !~ /^\// || seen[rest]++ { next }
$1 == "masked" { member(substr(rest, 2), "2", 511, "", "/dev/null"); next }
$1 == "withheld" { member(substr(rest, 2), "0", 0, ""); next }
{ packed = contents(ENVIRON["COLLECT_ROOT"] rest, $1) }
$1 == "stray" && packed !~ /=/ { next }
{ member(substr(rest, 2), "0", is_binary ? 0 : mode_of($2), packed) }
'

# The shell may be reading this script from standard input, which no command must eat.
main "$@" </dev/null
