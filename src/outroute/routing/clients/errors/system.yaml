# What the C library and the TLS libraries say, in whichever client, and shapes that many clients share.
- words: [name or service not known, temporary failure in name resolution, nodename nor servname, name does not resolve]
  means: dns
- {words: [no address associated with hostname, getaddrinfo failed, '[errno -3] try again', could not resolve hostname], means: dns}
- {words: [network is unreachable, network unreachable, no route to host, host is unreachable], means: no-route}
- {words: [connection refused, actively refused], means: refused}
- {words: [connection timed out, did not properly respond after a period], means: connect-timeout}
- {words: [connection reset], means: closed}
- words: [unable to get local issuer certificate, self-signed certificate, self signed certificate, certificate issuer is unknown]
  means: untrusted
- words: [certificate verify failed, certificate_verify_failed, certificate verification failed, ssl certificate problem]
  means: untrusted
- words: [issuer is not recognized, issuer has been marked as not trusted, cannot be authenticated with given ca, signer not trusted]
  means: untrusted
- {words: [ssl peer certificate or ssh remote key was not ok, 'alert: unknown ca'], means: untrusted}
- {words: [wrong version number, wrong_version_number, unexpected tls packet, record layer failure, record_layer_failure], means: not-tls}
- {words: [packet length too long, 'get_server_hello:unknown protocol', exceeded the maximum permissible length], means: not-tls}
- words: [certificate has expired, certificate is not yet valid, cert_has_expired, certificateexpiredexception]
  means: unrelated
  because: the certificate has expired, or this machine's clock is wrong
- words: [hostname mismatch, err_tls_cert_altname_invalid, no alternative certificate subject name]
  means: unrelated
  because: the server's certificate is for another name
- {words: [proxy authentication required, proxyauthenticationrequired], means: proxy-answer, verdict: password-refused}
- words: ['403', '407', '500', '502', '503', '504']
  match: '(?<![\w.:/=-]){status}(?:[ :("''-]{1,4}|, message=''|, reason phrase: ){phrase}'
  means: status
- words: ['403', '407', '500', '502', '503', '504']
  match: '(?:\bHTTP(?:/[\d.]{1,3}| Error| status| code)?|\bstatus ?code(?: was)?|\bresponse code|\bcode E|\bERROR|\bstatus:)[ :(''"]{0,3}{status}(?![\w.:]\w)'
  means: status
- {words: [tunnel], match: '\b(?:proxy|CONNECT)\b.{0,40}\btunnel.{0,60}?\b{status}\b', means: proxy-answer}
- {words: [proxy], match: '\bproxy (?:server )?(?:returned|responded|replied|answered|response)\b.{0,30}?\b{status}\b', means: proxy-answer}
- words: ['403', '407', '500', '502', '503', '504']
  match: '(?:^|\b(?:response|failed|returned|received|got|with)[:!]? )(?P<status>40[37]|50[0234])\.?\s*$'
  means: status
- {words: [proxy], match: '\bproxy CONNECT\b.{0,30}?\b{status}\b', means: proxy-answer}
- {words: [proxy], match: '(?<![\w/=-])proxy (?:connection|connect|tunnel|handshake) (?:failed|error)|\b(?:establish|reach) (?:the )?proxy\b', means: proxy-failed}
