# Go's net/http and net, and so containerd, Docker, CRI-O, kubectl, Helm and most controllers.
# Of a refused CONNECT, Go shows nothing but the proxy's reason phrase.
- words: ['https://', 'wss://']
  match: '\b(?:Get|Head|Post|Put|Patch|Delete|Options|well-known) "?(?:https|wss)://\S{1,2000}?"?: {phrase}'
  means: proxy-answer
# Go's own errors start in lower case, so this is a phrase that no table has.
- words: ['https://']
  match: '\b(?:Get|Head|Post|Put|Patch|Delete) "?https://\S{1,2000}?"?: (?:unknown status code|(?-i:[A-Z][A-Za-z]{3,30}(?: [A-Za-z]{1,20}){0,4})\s*(?:["'']|$))'
  means: tunnel-failed
# The C library's words in capitals are no error of Go's either.
- words: ['https://']
  match: '\b(?:Get|Head|Post|Put) "?https://\S{1,2000}?"?: (?-i:Connection refused|No route to host|Network is unreachable)'
  means: proxy-answer
  verdict: destination-unreachable
- {words: [proxyconnect tcp, error connecting to proxy], at: proxy}
- words: [proxyconnect tcp]
  match: 'proxyconnect tcp: (?:tls: (?:first record does not look|oversized record)|EOF|net/http: TLS handshake timeout)'
  means: plain-proxy
- {words: [proxyconnect tcp], means: connect-failed}
- {words: [invalid proxy address, invalid proxy url], means: bad-proxy-url}
- {words: ['lookup '], match: '\blookup {peer}(?: on \S{1,60})?: ', means: dns}
- {words: [no such host, server misbehaving], means: dns}
- {words: [dial tcp], match: 'dial tcp[46]?:? {peer}: ', means: connect-failed}
- {words: [dial tcp], match: 'dial tcp[46]?(?: \S{1,60})?: i/o timeout', means: connect-timeout}
# With a proxy, net/http would have said `proxyconnect`.
- {words: [dial tcp], match: '\b(?:Get|Head|Post|Put|Patch|Delete) "?https?://\S{1,2000}?"?: dial tcp', at: destination}
- {words: ['read tcp', 'write tcp'], match: 'tcp \S{1,60}->{peer}: '}
- {words: ['read tcp'], match: '://\S{1,2000} read tcp \S{1,120} i/o timeout', means: timeout}
- {words: [client.timeout exceeded, request canceled while waiting for connection, tls handshake timeout], means: timeout}
- {words: [timeout awaiting response headers], means: timeout}
- {words: [context deadline exceeded], match: '://\S{1,2000} (?:proxyconnect tcp: )?context deadline exceeded', means: timeout}
- {words: [eof], match: '://\S{1,2000}: (?:unexpected )?EOF\b', means: closed}
- {words: [certificate signed by unknown authority, certificate is not trusted], means: untrusted}
- {words: [first record does not look like a tls handshake, oversized record received], means: not-tls}
- {words: [server gave http response to https client], at: destination, means: not-tls}
- {words: [malformed http response, malformed http status code], means: closed}
- words: [certificate is valid for, certificate is not valid for any names, doesn't contain any ip sans, relies on legacy common name]
  means: unrelated
  because: the server's certificate is for another name
- words: ['remote error: tls: bad certificate', 'remote error: tls: certificate required', tls handshake error from]
  means: unrelated
  because: it is about the certificate of a client, or a client that gave up on this server
- {words: [socks connect tcp], match: 'socks connect tcp {proxy}->{destination}', at: proxy, means: proxy-failed}
