function FindProxyForURL(url, host) {
  var proxies = "PROXY proxy.corp.example:3128; PROXY proxy2.corp.example:3128";
  if (host == "www.corp.example") return proxies;
  if (dnsDomainIs(host, ".corp.example") || shExpMatch(host, "*.partner.example")) return "DIRECT";
  if (isInNet(host, "10.0.0.0", "255.0.0.0")) return "DIRECT";
  return proxies;
}
