#!/bin/sh
# Packs this node's proxy settings for `outroute audit --root`, as a tar archive on standard output:
#
#     outroute collect | ssh NODE sudo sh > NODE.tar
#
# It only reads, and makes no temporary file. Keys, tokens, passwords, comments and other programs' variables are
# left out; `tar xOf NODE.tar` shows all that is in. An argument names a folder to pack in place of /.

UNITS='@UNITS@'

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
  export LC_ALL=C
  # awk cannot write a NUL everywhere, so it writes \001 in its place.
  { list_files && list_daemons && echo end; } | COLLECT_ROOT=$root awk "$REDACT$PACK" | tr '\001' '\000'
}

# offer KIND PATTERN...: a line for each file that matches. KIND says how it is redacted.
offer() {
  kind=$1
  shift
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
}

# named_in SCRIPT PATTERN...: the paths that a sed script finds in these files.
named_in() {
  script=$1
  shift
  for pattern; do
    for file in "$root"$pattern; do
      [ ! -f "$file" ] || [ ! -r "$file" ] || sed -n "$script" "$file"
    done
  done
}

# offer_named KIND [SUFFIX]: offer each path on standard input.
offer_named() {
  while read -r path; do offer "$1" "$path${2:-}"; done
}

list_files() {
  for base in /etc /run /usr/local/lib /lib /usr/lib; do
    offer unit "$base/systemd/system.conf" "$base/systemd/system.conf.d/*"
    for folder in "$base/systemd/system" "$base/systemd/system.control"; do
      for unit in $UNITS k3s- rke2- kube- 'outroute-relay-*'; do
        set -- "$folder/$unit.service" "$folder/$unit.service.d/*" "$folder/service.d/*"
        offer unit "$@"
        named_in 's/^[ 	]*EnvironmentFile[ 	]*=[ 	]*-\{0,1\}\(\/.*\)/\1/p' "$@" | offer_named variables
        named_in 's/.*--kubeconfig[= ]\(\/[^ "]*\).*/\1/p' "$@" | offer_named settings
      done
    done
  done
  for unit in $UNITS; do
    offer variables "/etc/default/$unit" "/etc/sysconfig/$unit"
  done
  offer variables /etc/environment '/etc/outroute/*.env' /var/snap/microk8s/current/args/containerd-env
  offer withheld '/etc/outroute/*.login' '/etc/apt/auth.conf.d/*' /etc/apt/auth.conf
  offer settings /etc/hostname /etc/os-release '/etc/outroute/relay-*.yaml' /var/lib/kubelet/config.yaml \
    '/etc/kubernetes/*.conf' /etc/kubernetes/azure.json /etc/kubernetes/cloud-config '/etc/kubernetes/manifests/*' \
    '/var/lib/rancher/rke2/agent/pod-manifests/*' '/etc/rancher/*/config.yaml' '/etc/rancher/*/config.yaml.d/*' \
    '/etc/rancher/*/registries.yaml' /etc/containerd/config.toml '/etc/containerd/certs.d/*/hosts.toml' \
    /etc/crio/crio.conf '/etc/crio/crio.conf.d/*' /etc/containers/registries.conf \
    '/etc/containers/registries.conf.d/*' /etc/docker/daemon.json /etc/apt/apt.conf '/etc/apt/apt.conf.d/*' \
    /etc/dnf/dnf.conf /etc/yum.conf
  for folder in /etc/cni/net.d /etc/kubernetes/cni/net.d /var/lib/rancher/k3s/agent/etc/cni/net.d; do
    offer settings "$folder/*kubeconfig" "$folder/*/*kubeconfig"
  done
  offer repository /etc/apt/sources.list '/etc/apt/sources.list.d/*' '/etc/yum.repos.d/*'
  named_in 's/^staticPodPath: *"\{0,1\}\(\/[^" ]*\).*/\1/p' /var/lib/kubelet/config.yaml | offer_named settings '/*'
  named_in 's/.*--cloud-config=\(\/[^ "]*\).*/\1/p' '/etc/kubernetes/manifests/*' /var/lib/kubelet/kubeadm-flags.env |
    offer_named settings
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

# Each file keeps its number of lines, so that a finding points at the right one.
REDACT='
BEGIN {
  Q = "\047"
  QUOTE = "[\"" Q "]"
  SECRET = "pass(wd|word|phrase)|(^|[-_.])(pass|pwd|auth|authorization|data|key|keys)$|secret|token|credential"
  SECRET = SECRET "|(api|access|private|account|client)[-_]?key|^-t$"
  WANTED = "proxy$|_args$|opts$|options$|^(k3s|rke2)_(url|node_name)$|^aws_(default_)?region$"
  NAME = "[A-Za-z0-9_.-]+" QUOTE "?[ \t]*[=:][ \t]*"
  NAME = NAME "|(--[A-Za-z0-9_.-]+|[ \t" Q "]-t)(" QUOTE "?,[ \t]*|" QUOTE "?([ \t]+|$))"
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
      is_secret = variable !~ WANTED
      variable = ""
    }
    if (!is_secret || line ~ /^(true|false)[, \t]*$/) continue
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

function redacted(line, kind, next_line,    strict, was_continued, prefix) {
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
    in_environment = match(line, /^[ \t]*(Default)?Environment[ \t]*=/)
    if (in_environment) {
      prefix = substr(line, 1, RLENGTH)
      line = substr(line, RLENGTH + 1)
    }
  }
  line = without_secrets(without_logins(line, kind), strict || (kind == "unit" && in_environment), next_line)
  # Some repositories have a token in their path.
  if (kind == "repository" && match(line, "://[^/ ]*/")) {
    prefix = substr(line, 1, RSTART + RLENGTH - 1)
    line = substr(line, RSTART + RLENGTH)
    sub(/^[^ ]*/, "", line)
  }
  return prefix line
}

function contents(file, kind,    lines, count, line, i, text) {
  while ((getline line <file) > 0) lines[++count] = line
  close(file)
  hidden_below = hides_next = in_pem = in_quotes = is_continued = 0
  for (i = 1; i <= count; i++) text = text redacted(lines[i], kind, lines[i + 1]) "\n"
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
{ member(substr(rest, 2), "0", mode_of($2), contents(ENVIRON["COLLECT_ROOT"] rest, $1)) }
'

# The shell may be reading this script from standard input, which no command must eat.
main "$@" </dev/null
