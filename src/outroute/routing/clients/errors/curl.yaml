# libcurl, and so git, dnf, yum, zypper, cargo and PHP.
- words: [connect tunnel failed, from proxy after connect]
  match: '(?:tunnel failed, response|Received HTTP code) {status}'
  means: proxy-answer
- {words: [proxy connect aborted due to timeout], means: proxy-silent}
- {words: [proxy connect aborted, proxy connect connection closed], means: tunnel-failed}
- {words: [resolve proxy], at: proxy, means: dns}
- {words: [resolve proxy], match: 'resolve proxy:? ''?(?!name\b){peer}'}
- {words: [could not resolve host, couldn't resolve host], at: destination, means: dns}
- {words: [resolve host], match: 'resolve host:? ''?(?!name\b|address\b){peer}'}
- {words: [resolving timed out], means: dns}
- {words: [failed to connect to], match: 'Failed to connect to {destination} (?:over|via) (?:proxy )?{proxy}', at: proxy, means: connect-failed}
- {words: [failed to connect to], match: 'Failed to connect to {destination} port \d+ via {proxy}', at: proxy, means: connect-failed}
- {words: [failed to connect to], match: 'Failed to connect to {peer}(?: port (?P<port>\d{1,5})\b|(?= after \d))', means: connect-failed}
- {words: [failed connect to], match: 'Failed connect to {peer};', means: connect-failed}
- {words: [couldn't connect to server, couldn't connect to host], means: connect-failed}
- {words: [timed out after, timeout was reached, connection timeout after, ssl connection timeout, operation too slow], match: 'timed out after \d+ milliseconds|Timeout was reached|connection timeout|too slow', means: timeout}
# With --fail, curl 7.85 says this of a refused CONNECT too.
- {words: [requested url returned error], match: 'returned error: {status}', means: status}
- words: ['remote: permission to', 'remote: http basic', 'remote: write access', 'remote: you are not allowed']
  means: unrelated
  because: the Git server itself refused
- {words: [http response code said error], means: hidden}
- {words: ['status code: '], match: 'Status code: {status} for http', means: server-status}
- {words: [empty reply from server, ssl_error_syscall, 'recv failure', non-properly terminated], means: closed}
- {words: [unsupported proxy syntax, unsupported proxy scheme], means: bad-proxy-url}
- {words: [errors during downloading metadata for repository], component: dnf}
- {words: [built without the https-proxy support], means: plain-proxy}
