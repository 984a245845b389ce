// The functions that a PAC file may call, and `outroute`, through which pac.py drives it. No name is ever looked up.
(function (clientAddress) {
  const exec = RegExp.prototype.exec;
  const uses = { __proto__: null };
  const globs = { __proto__: null };
  const domains = { __proto__: null };
  let namesResolve = false;

  // Note each distinct use once, with the line of the PAC file that made it.
  function note(kind, text) {
    return (uses[`${kind} ${text}`] ??= [kind, String(text), new Error().stack]);
  }

  function number(address) {
    const octets = exec.call(/^(\d{1,3})\.(\d{1,3})\.(\d{1,3})\.(\d{1,3})$/, address)?.slice(1).map(Number);
    return octets?.every((octet) => octet < 256) ? octets.reduce((sum, octet) => sum * 256 + octet) : null;
  }

  function resolve(host, why) {
    if (host === null || host === undefined || host === "") return null;
    if (number(host) !== null || String(host).includes(":")) return host;
    if (host === "localhost") return "127.0.0.1";
    note("dns", why);
    return namesResolve ? "203.0.113.1" : null;
  }

  function bits(address) {
    if (number(address) !== null) return number(address).toString(2).padStart(32, "0");
    if (!address.includes(":")) return "";
    const [head, tail = []] = address.split("::").map((half) => (half ? half.split(":") : []));
    const groups = [...head, ...Array(Math.max(0, 8 - head.length - tail.length)).fill("0"), ...tail];
    return groups.map((group) => parseInt(group, 16).toString(2).padStart(16, "0")).join("");
  }

  function compile(glob) {
    note("pattern", glob);
    const suffix = exec.call(/^\*([\w.-]+)$/, glob)?.[1];
    if (suffix) return (text) => `${text}`.endsWith(suffix);
    const parts = [...glob].map((c) => (c === "*" ? ".*" : c === "?" ? "." : ".+$^{}\\".includes(c) ? `\\${c}` : c));
    // As in browsers, brackets and bars keep the meaning that they have in a regular expression.
    const pattern = new RegExp(`^${parts.join("")}$`);
    return (text) => exec.call(pattern, text) !== null;
  }

  const unanswered = (kind, name, answer) => () => (note(kind, name), answer);
  Object.assign(globalThis, {
    isPlainHostName: (host) => !host.includes(".") && !host.includes(":"),
    dnsDomainIs: (host, domain) => ((domains[domain] ??= note("pattern", domain)), host.endsWith(domain)),
    localHostOrDomainIs: (host, name) => (note("pattern", name), host === name || name.startsWith(`${host}.`)),
    dnsDomainLevels: (host) => (note("levels", "dnsDomainLevels"), host.split(".").length - 1),
    shExpMatch: (text, glob) => (globs[glob] ??= compile(String(glob)))(text),
    isInNet(host, network, mask) {
      note("network", `${network}/${mask}`);
      const [address, wanted, kept] = [resolve(host, `isInNet(${network})`), network, mask].map(number);
      return address !== null && wanted !== null && kept !== null && (address & kept) === (wanted & kept);
    },
    isInNetEx(host, range) {
      note("network", range);
      const [network, length] = range.split("/");
      const [address, wanted] = [bits(resolve(host, `isInNetEx(${range})`) ?? ""), bits(network)];
      return address !== "" && address.length === wanted.length && address.startsWith(wanted.slice(0, length));
    },
    dnsResolve: (host) => resolve(host, "dnsResolve"),
    dnsResolveEx: (host) => resolve(host, "dnsResolveEx") ?? "",
    isResolvable: (host) => resolve(host, "isResolvable") !== null,
    isResolvableEx: (host) => resolve(host, "isResolvableEx") !== null,
    convert_addr: (address) => number(address) | 0,
    sortIpAddressList: (list) => list,
    getClientVersion: () => "1.0",
    alert() {},
    myIpAddress: unanswered("client", "myIpAddress", clientAddress),
    myIpAddressEx: unanswered("client", "myIpAddressEx", clientAddress),
    weekdayRange: unanswered("time", "weekdayRange", false),
    dateRange: unanswered("time", "dateRange", false),
    timeRange: unanswered("time", "timeRange", false),
  });
  // The same file must give the same draft.
  Math.random = unanswered("chance", "Math.random", 0);
  globalThis.Date = new Proxy(Date, { construct: (type) => (note("time", "Date"), new type(0)) });
  Date.now = unanswered("time", "Date", 0);
  RegExp.prototype.exec = function (text) {
    note("regex", this.source);
    return exec.call(this, text);
  };

  function find(url, host) {
    return String((typeof FindProxyForURLEx === "function" ? FindProxyForURLEx : FindProxyForURL)(url, host) ?? "");
  }

  globalThis.outroute = {
    uses: () => JSON.stringify(Object.values(uses)),
    find(url, host) {
      try {
        return find(url, host);
      } catch (error) {
        // Some files take it for granted that a name resolves.
        if (!(error instanceof TypeError)) throw error;
        namesResolve = true;
        return find(url, host);
      } finally {
        namesResolve = false;
      }
    },
  };
})
