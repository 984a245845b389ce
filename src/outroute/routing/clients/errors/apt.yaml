- {words: [failed to fetch], match: '^(?:[WE]: Failed to fetch|Err:\d+) http', component: apt}
- {words: [invalid response from proxy], match: 'from proxy: HTTP/1\.[01] {status}', means: proxy-answer}
- {words: [invalid response from proxy], means: tunnel-failed}
- {words: [reading from proxy failed], means: proxy-silent}
- {words: ['[ip: '], match: '\[IP: (?P<peer>[\da-f.:]{3,45}) (?P<port>\d{1,5})\]'}
- {words: [temporary failure resolving, could not resolve, wicked happened resolving], match: '(?:resolving|resolve) ''{peer}', means: dns}
- words: [could not connect to, unable to connect to, cannot initiate the connection to]
  match: '(?:connect|connection) to {peer}(?: \([\da-f.:]{3,45}\)|:(?:https?:)?\s*(?:\[|$))'
  means: connect-failed
- {words: [could not wait for server fd], means: timeout}
- {words: [unsupported proxy configured], means: bad-proxy-url}
# These come after the connection was made.
- {words: ['connection timed out [ip: '], match: '  Connection timed out \[IP: (?P<peer>[\da-f.:]{3,45}) (?P<port>\d{1,5})', means: timeout, is_whole: true}
- {words: ['connection failed [ip: ', error in the pull function], means: closed}
