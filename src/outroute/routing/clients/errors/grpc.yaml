# grpc-go, gRPC's C core and grpc-java.
- words: [failed to do connect handshake]
  match: 'connect handshake, (?:response: "HTTP/1\.[01] |status code: ){status}'
  means: proxy-answer
- {words: [failed to do connect handshake, 'reading server http response'], means: tunnel-failed}
- {words: [http proxy returned response code], match: 'response code {status}', means: proxy-answer}
- {words: [http proxy handshake with], match: 'handshake with ipv[46]:{proxy}'}
- {words: [scheme not supported in proxy uri], means: plain-proxy}
- {words: [errors resolving, dns resolution failed for], match: '(?:errors resolving|resolution failed for) {peer}', means: dns}
- {words: [domain name not found, produced zero addresses, 'unable to resolve host '], means: dns}
- {words: [failed to connect to remote host], match: 'ipv[46]:{peer}: Failed to connect', means: connect-failed}
- {words: [failed to connect to all addresses], means: connect-failed}
- {words: [createtransport failed to connect to], match: 'connect to \{(?:Addr: "|\s*"Addr": ")?{destination}'}
- {words: [failed to dial target host], match: 'target host "{destination}"'}
# A channel tries again until the deadline, whatever went wrong.
- {words: [failed to dial target host], match: '": context deadline exceeded', means: timeout}
- {words: [statuscode.deadline_exceeded, 'deadline_exceeded:'], means: timeout}
- {words: [error reading server preface], means: closed}
