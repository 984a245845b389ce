# Every rule that a finding can name. docs/rules.md is checked against this table.
systemd-drops-line:
  summary: systemd drops or alters a proxy setting.
  advice: Write `Environment="NAME=value"` under `[Service]` with each % doubled, or use an environment file.
file-not-read:
  summary: Proxy settings stand in a file that the program never reads.
  advice: Move them to a drop-in named `*.conf` in `/etc/systemd/system/UNIT.service.d/`.
unexpanded-variable:
  summary: A proxy setting refers to a variable that nothing expands.
  advice: Write the value itself. In a pod's `env`, write `$(NAME)` after the entry that defines NAME.
malformed-proxy:
  summary: A proxy address is not a valid URL.
  advice: Write `http://HOST:PORT`, with no quotes or spaces, and percent-encode the credentials.
proxy-scheme:
  summary: A proxy is given with https:// although it speaks plain HTTP.
  advice: 'The scheme says how to reach the proxy, not which calls it carries: write http://.'
proxy-unreachable:
  summary: The proxy's address cannot be reached from where the program runs.
  advice: Use an address that is valid in the program's own network and DNS.
proxy-on-sibling:
  summary: One container has the proxy, and another that does the same work has none.
  advice: Give each container that calls outside the variables, init containers too.
ca-not-trusted:
  summary: The proxy re-signs TLS, and a container that goes through it lacks its CA.
  advice: Mount the CA into every container that has the proxy, and name it as the client needs.
list-syntax:
  summary: A bypass list has the wrong separators, quotes or stray spaces.
  advice: Separate entries with bare commas, or with vertical bars for Java, and leave quotes out of the value.
entry-breaks-client:
  summary: A bypass entry makes the client fail on every request.
  advice: Replace the entry with the single addresses that are called, or use the relay.
case-conflict:
  summary: The upper-case and lower-case variables differ.
  advice: Give both spellings the same value.
setting-overridden:
  summary: A later or stronger setting replaces the one that would work.
  advice: Keep each variable in one place. An environment file beats `Environment=`, and daemon.json beats both.
entry-ignored:
  summary: A bypass entry means nothing to this client.
  advice: Spell the entry as the client needs it, or write out the addresses that are called.
over-broad-bypass:
  summary: A bypass entry takes in outside hosts.
  advice: Narrow the entry to the site's own hosts or ranges.
variable-ignored:
  summary: The proxy is given under a name that this client does not read.
  advice: Set both letter cases of HTTP_PROXY, HTTPS_PROXY and NO_PROXY; for Java, set its properties.
own-setting:
  summary: A program routes a call by a proxy setting of its own, not by the variables.
  advice: Set what the finding names; `outroute programs NAME` lists the program's own settings.
stale-node-list:
  summary: A bypass list names the nodes one by one.
  advice: List the nodes' network, so that a new node is covered.
list-too-long:
  summary: A bypass list is too long for its reader.
  advice: List ranges in place of single addresses, or use the relay.
inside-call-proxied:
  summary: A call to an inside destination goes to the proxy.
  advice: Add the destination to the bypass list, in the form in which it is dialled.
outside-call-direct:
  summary: A call to the outside goes direct, although the site uses a proxy.
  advice: Give the program the proxy. If it has a direct way out, say so in a policy, or silence the rule.
call-fails:
  summary: The client refuses its proxy settings, so a call fails before it is made.
  advice: Mend the setting that the message names.
client-dependent:
  summary: A call goes the wrong way in some of the clients that the program may have.
  advice: Spell the settings so that all of them agree, or name the client with `outroute.dev/client`.
unknown-client:
  summary: A client annotation names no known client.
  advice: Write one of the ids that `outroute explain URL` lists.
inherited-proxy:
  summary: The control plane has a proxy that none of its calls needs.
  advice: Take the variables out, and run kubeadm without them.
credentials-exposed:
  summary: The proxy's password can be read by others.
  advice: Keep it in a Secret or a 0600 file, or in a relay, and change it.
  aliases:
  - credential-exposed
static-pod-reference:
  summary: A static pod takes a proxy setting from a Secret or ConfigMap.
  advice: Write the value itself, and keep credentials in a relay.
not-restarted:
  summary: A daemon runs with other proxy settings than its files give it.
  advice: Reload systemd and restart the service.
nodes-differ:
  summary: A program's proxy settings differ between nodes.
  advice: Give every node the same settings, for instance with `outroute apply`.
thumbprint-ignored:
  summary: A vCenter that is trusted by thumbprint is called through a proxy.
  advice: Name its CA in the cloud config, or let the call go direct.
policy-drift:
  summary: A program's settings are not what the policy gives it.
  advice: Carry the policy out again, or change the policy to say what is wanted.
pending-entry:
  summary: A call needs an `auto:` entry whose fact is unknown.
  advice: State the field that the finding names.
only-catches-cluster:
  summary: An entry of `only` covers an in-cluster destination.
  advice: Narrow the entry to the outside hosts.
inside-call-unsure:
  summary: An in-cluster call may go to the proxy.
  advice: Add its `auto:` entry, or state the fact that it needs.
entry-unspellable:
  summary: The client cannot be told an entry, and bypasses less.
  advice: Name the `client`, or use the relay.
entry-wider:
  summary: The client reads an entry more widely than it is meant.
  advice: Name the `client`, or use the relay.
entry-reinterpreted:
  summary: An entry such as `10.1.*` was read as its range.
  advice: Write the range.
proxy-unspellable:
  summary: The client cannot use the proxies as stated.
  advice: Give both schemes one http:// proxy, or use the relay.
cloud-api-incomplete:
  summary: The provider's config does not name all its hosts.
  advice: List the others yourself.
relay-needed:
  summary: A scope has NTLM, Kerberos or fallback proxies, and no relay.
  advice: 'Give it an `only` list, or `relay: true`.'
relay-unreachable:
  summary: A static pod cannot reach the node's relay.
  advice: 'Set `hostNetwork: true`.'
scope-matches-nothing:
  summary: The sources hold nothing in a scope.
  advice: Check its components, namespaces and labels.
scope-not-writable:
  summary: No target can give a component its settings.
  advice: Name the component that starts it.
scope-widened:
  summary: The platform gives one setting to more than the scope.
  advice: Add those components to the scope.
unscoped-settings:
  summary: A component in no scope keeps its own proxy settings.
  advice: Remove them, or add it to a scope.
platform-limit:
  summary: The platform cannot express what the policy asks.
  advice: Change the policy as the finding says.
namespace-assumed:
  summary: An object names no namespace.
  advice: Say where it will be applied, with -n.
own-settings-kept:
  summary: A container keeps its own proxy settings.
  advice: Remove them, or pass --replace.
own-settings-replaced:
  summary: The policy's settings replace a container's own.
  advice: Check that the policy says all they said.
own-settings-unseen:
  summary: A variable from an unseen `envFrom` may be hidden.
  advice: Give that object with -f.
ca-not-trusted:
  summary: No variable adds the CA for this client.
  advice: Add it to the client's own trust store.
config-not-edited:
  summary: The object that configures a program is not in the input.
  advice: Pass it through `inject` too.
release-not-edited:
  summary: A HelmRelease or an Application cannot be given its settings.
  advice: Give its rendered manifests with -f, or use the Argo CD plugin.
release-unseen:
  summary: A HelmRelease or an Application is edited without sight of its pods and Services.
  advice: Give its rendered manifests with -f.
pods-not-reached:
  summary: An operator makes the pods, and its custom resource cannot take the relay or the CA.
  advice: Run the operator, whose webhook changes the pods themselves.
hook-runs-first:
  summary: A Helm hook starts before the ConfigMaps that it mounts exist.
  advice: Use --support-out.
sidecar-unsupported:
  summary: The pod cannot run the relay as a sidecar.
  advice: Use a `noProxy` list in place of the relay.
relay-image-unset:
  summary: No image was named for the relay.
  advice: Pass --image.
relay-needs-cluster-dns:
  summary: A cloud controller's relay needs DNS before that runs.
  advice: 'Set `dnsPolicy: Default`.'
hand-made-wins:
  summary: A hand-made setting beats outroute's.
  advice: Remove it.
hand-made-stays:
  summary: A hand-made setting stays in effect beside outroute's.
  advice: Move it into the policy.
hand-made-overridden:
  summary: A hand-made setting no longer has an effect.
  advice: Remove it.
file-still-needed:
  summary: A unit names a file that goes with its scope.
  advice: Remove that line, or keep the scope.
leak-in-use:
  summary: A static pod in no scope would lose a proxy that it uses.
  advice: Add it to a scope.
manifest-unreadable:
  summary: A static pod's manifest cannot be read.
  advice: Run as root, and check its YAML.
second-manifest:
  summary: Two files describe one static pod.
  advice: Move the backup out of the folder.
namespace-not-trusted:
  summary: A pod looks like a component, but its namespace is not trusted.
  advice: List the namespace.
namespace-out-of-reach:
  summary: A scope lists a namespace that the operator may not touch.
  advice: Widen its RBAC.
pod-unreadable:
  summary: The webhook cannot read a pod.
  advice: Correct the field that the finding names.
proxy-denies:
  summary: The proxy's log shows that it denies a destination.
  advice: Ask for the proxy to admit the host, or bypass the proxy for an internal one.
proxy-refuses-credentials:
  summary: The proxy's log shows 407s that no success follows.
  advice: Give the caller the proxy's credentials, or correct them.
call-not-delivered:
  summary: A log shows that the proxy or the relay cannot reach a destination.
  advice: Check that the host is up, and that this is the right way to it.
proxied-against-settings:
  summary: The proxy saw a call that the settings send direct.
  advice: Restart the caller if its settings have changed; if not, find where else it gets a proxy from.
reported-failure:
  summary: An Event, a condition or a pod's log tells of a proxy fault that no setting in the sources explains.
  advice: Follow the finding's fix, and add the caller's settings to the sources.
observed-call-rerouted:
  summary: The policy would send a call that a log shows another way.
  advice: Add the host to `only` or `noProxy`, unless the new way is meant.
