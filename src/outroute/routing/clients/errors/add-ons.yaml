# .NET
- words: [proxy tunnel request to proxy]
  match: 'to proxy ''https?://{proxy}/?'' failed with status code ''{status}'
  means: proxy-answer
- {words: [proxy tunnel request to proxy, while establishing a connection to the proxy tunnel], at: proxy, means: tunnel-failed}
- {words: [does not indicate success], match: 'success: {status}', means: status}
- {words: [httprequestexception, 'connection refused (', 'unreachable (', 'not known (', 'unavailable (', 'to host (', 'timed out ('], match: '[a-z] \((?=\S{1,253}:\d{1,5}\)){peer}\)'}
- {words: [resource temporarily unavailable], match: 'temporarily unavailable \(\S{1,253}:\d{1,5}\)', means: dns}
- {words: [no such host is known], means: dns}
- {words: [schemes are allowed for proxies, scheme is allowed for proxies], means: plain-proxy}
- {words: [httpclient.timeout of], means: timeout}
- {words: [untrustedroot, partialchain], means: untrusted}
- {words: [cannot determine the frame size, corrupted frame], means: not-tls}
# reqwest and hyper: uv, Vector, kube-rs and rustup. They drop the status of a refused CONNECT, unless it is 407.
- {words: [error sending request for url]}
- {words: [proxy authorization required], means: proxy-answer, verdict: password-refused}
- {words: [proxy blocked this request], means: proxy-answer, verdict: destination-denied}
- {words: [unsuccessful tunnel], match: 'unsuccessful tunnel\W{1,4}HTTP/1\.[01] {status}', means: proxy-answer}
- {words: ['tunnel error: ', unsuccessful tunnel, unexpected eof while tunneling], at: proxy, means: tunnel-failed}
- {words: [failed to create underlying connection], means: connect-failed}
- {words: [dns error, failed to lookup address information], means: dns}
- {words: [tcp connect error], means: connect-failed}
- {words: [unknownissuer, causedasendentity], means: untrusted}
- {words: [invalidcontenttype], means: not-tls}
- {words: [operation timed out], means: timeout}
# Fluent Bit
- {words: [flb_http_client_proxy_connect], match: 'proxy_connect connection #\d+ failed to {proxy}', means: tunnel-failed}
- {words: [getaddrinfo(host=], match: 'host=''{peer}''', means: dns}
- {words: ['[upstream] connection #'], match: 'to tcp://{peer} timed out', means: connect-timeout}
# Perl's LWP and HTTP::Tiny, PHP's streams, netcat, socat and OpenSSL
- {words: [establishing ssl tunnel failed], match: 'tunnel failed: {status}', means: proxy-answer}
- {words: [can't connect to, could not connect to], match: 'connect to ''?{peer}(?:'':| \([A-Z])', means: connect-failed}
- {words: [php_network_getaddresses], match: 'getaddrinfo (?:for {peer} )?failed', means: dns}
- {words: [cannot connect to https server through proxy], at: proxy, means: tunnel-failed}
- {words: ['proxy error: ', proxy returned status code, http connect failed], match: '(?:HTTP/1\.[01]|status code|reason=) ?{status}', means: proxy-answer}
# apk and aria2
- {words: [dns lookup error], means: dns}
- {words: [temporary error (try again later), network error (check internet connection], means: timeout}
- {words: [permission denied], match: '^(?:ERROR|WARNING): .{0,30}https?://\S{1,2000}: Permission denied', means: hidden}
- {words: [not signed by known authorities], means: untrusted}
