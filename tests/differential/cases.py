"""Seeded URLs and environments, thick with the edges on which clients differ. It knows nothing of the models."""

import random
from ipaddress import ip_network

# All of these are local addresses inside the test's namespace. The proxy is told from an origin by its address.
PROXY_V4, PROXY_V6, PROXY_NAME = "192.0.2.31", "2001:db8:99::31", "proxy.corp.test"
PORTS = (80, 443, 1080, 3128, 6443, 8443)
_LABELS = ("a", "api", "corp", "notcorp", "svc", "x-1", "k8s", "local")
_CREDENTIALS = ("u:secret", "u:p%40ss", "u:p@ss", "u:p#ss", "u:12#ss", "u:p%ss", "u:p ss", "u:p/ss", "u:p?ss", "u:p;ss")
_CREDENTIALS += ("u", "u:", ":pw", "DOM\\u:pw", "u:p:ss", "u:p!$&ss", "u:p^ss", "u:p%C3%A9ss", "u:p[ss")


def make_cases(seed, count):
    """Each case has a `url`, an `env` and, for a name, the address that it `resolves_to`."""
    chance = random.Random(seed)
    addresses = {"localhost": "127.0.0.1"}
    for _ in range(count):
        host = _host(chance)
        is_name = ":" not in host and not host[-1].isdigit()
        address = addresses.setdefault(host.rstrip("."), _ipv4(chance)) if is_name else None
        port = chance.choice((None, None, None, 80, 443, 8443))
        server = (f"[{host}]" if ":" in host else host) + (f":{port}" if port else "")
        url = f"{chance.choice(('http', 'https'))}://{server}/"
        yield {"url": url, "host": host, "resolves_to": address, "env": _environment(chance, host, address, port)}


def _ipv4(chance):
    return ".".join(map(str, (chance.choice((10, 110)), 96, chance.choice((0, 1, 130)), chance.choice((1, 10, 96)))))


def _name(chance):
    return ".".join([*chance.choices(_LABELS, k=chance.randint(0, 2)), chance.choice(("test", "example", "svc"))])


def _host(chance):
    return chance.choice(
        [
            *[_name(chance)] * 6,
            _name(chance) + ".",
            *[_ipv4(chance)] * 4,
            *[f"fd00:10:96::{chance.choice(('1', 'a', '10:1'))}"] * 2,
            chance.choice(("localhost", "127.0.0.1", "127.0.0.2", "::1", "fd00:10:96:0:0:0:0:1")),
        ]
    )


def _entry(chance, host, address, port):
    """Mostly a near miss or an odd spelling of the host."""
    if chance.random() < 0.2:
        return chance.choice(
            (_host(chance), _host(chance), "*", "", ".", "::1", "fd00::/8", "0.0.0.0/0", "$(X)", "a:b")
        )
    host = address if address and chance.random() < 0.1 else host
    tail = host.split(".", chance.randint(0, 2))[-1] or host
    if ":" in host:
        length = chance.choice((8, 64, 108, 112, 125, 128))
        words = [host, host, f"[{host}]", host.upper(), f"{host}/{length}", ip_network(f"{host}/{length}", False)]
    elif host[-1].isdigit():
        length = chance.choice((0, 8, 12, 24, 29, 32))
        network = ip_network(f"{host}/{length}", False)
        words = [host, network, network, f"{host}/{length}", f".{tail}", tail, f"{host}/33", network.with_netmask]
        words += [f"{network[0]}-{network[-1]}", host.rpartition(".")[0] + ".*", host[1:]]
    else:
        words = [host, tail, tail, f".{tail}", f".{tail}", f"*.{tail}", f"*{tail}", f"..{tail}", tail.upper()]
        words += [f"{tail}.", tail.rstrip("."), tail[1:], f"https://{host}", f"{host}/", host.split(".")[0] + ".*"]
    ending = f":{chance.choice((port or 443, port or 80, 6443, ''))}" if chance.random() < 0.25 else ""
    return f"{chance.choice(words)}{ending}"


def _list(chance, host, address, port, usual=","):
    separator = chance.choice([usual] * 14 + [f"{usual} ", f" {usual}", " ", ";", "|", f"{usual}\t", "\n"])
    text = separator.join(_entry(chance, host, address, port) for _ in range(chance.randint(1, 3)))
    return chance.choice(["{}"] * 20 + [" {}", "{} ", "{}\n", '"{}"', "{}" + usual]).format(text)


def _proxy(chance, odds):
    server = chance.choice((PROXY_V4, PROXY_NAME, PROXY_NAME, f"[{PROXY_V6}]"))
    if chance.random() > odds:
        return f"http://{server}:3128"
    plain = ("{}:3128", "{}", "http://{}", "http://{}:3128/", "https://{}:3128", "socks5://{}:3128", "HTTP://{}:3128")
    broken = ("http://{}:3128\n", " http://{}:3128", "http://{}:3128 ", '"http://{}:3128"', "http://{}:port")
    broken += ("http://{}:99999", "htp://{}:3128", "http:/{}:3128", "http://http://{}:3128", "http://{}:3128/a.pac")
    with_credentials = [f"{chance.choice(('http://',) * 4 + ('',))}{chance.choice(_CREDENTIALS)}@{{}}:3128"] * 15
    return chance.choice((*plain, *broken, *with_credentials)).format(server)


def _environment(chance, *target):
    proxy, bypass = _proxy(chance, 0.3), _list(chance, *target)
    env = dict.fromkeys(("HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"), proxy)
    env |= dict.fromkeys(("NO_PROXY", "no_proxy"), bypass)
    for name in chance.sample(sorted(env), chance.choice((0, 0, 0, 1, 2, 4))):
        other = _list(chance, *target) if "no_" in name.lower() else _proxy(chance, 0.2)
        value = env.pop(name)
        env |= chance.choice(({}, {}, {name: ""}, {name: other}, {name.title(): value}))
    env |= chance.choice([{}] * 12 + [{"ALL_PROXY": proxy}, {"all_proxy": proxy}, {"REQUEST_METHOD": "GET"}])
    opt_ins = [{"NODE_OPTIONS": "--use-env-proxy"}, {"NODE_USE_ENV_PROXY": "true"}]
    return env | chance.choice([{"NODE_USE_ENV_PROXY": "1"}] * 18 + opt_ins) | _java_options(chance, target)


def _java_options(chance, target):
    prefixes = chance.choice([("http.proxy", "https.proxy")] * 8 + [("http.proxy",), ("proxy",), ("socksProxy",)])
    server = chance.choice([PROXY_V4, PROXY_NAME] * 5 + [PROXY_V6, f"[{PROXY_V6}]", f"http://{PROXY_V4}", ""])
    options = [f"-D{prefix}Host={server} -D{prefix}Port=3128" for prefix in prefixes]
    if chance.random() < 0.9:
        value = chance.choice(("{}", "{}", "{}", "'{}'")).format(_list(chance, *target, usual="|"))
        options.append(f"-Dhttp.nonProxyHosts={value}")
    variable = chance.choice(["JAVA_TOOL_OPTIONS"] * 10 + ["_JAVA_OPTIONS", "JAVA_OPTS"])
    return {variable: " ".join(options)}
