# Net::HTTP, open-uri, RubyGems and Faraday. Net::HTTP raises the answer to a CONNECT like any other.
- {words: ['net::http'], match: '\b{status} "[^"]{0,80}" \(Net::HTTP', means: status}
- {words: [failed to open tcp connection to], match: 'TCP connection to {peer}', means: connect-failed}
- {words: ['net::opentimeout', execution expired], means: connect-timeout}
- {words: ['net::readtimeout'], means: timeout}
- {words: ['non-http proxy uri: https'], means: plain-proxy}
- {words: [peeraddr=], match: 'peeraddr={peer} '}
- {words: [bad response], match: 'bad response [A-Za-z -]{0,40} {status}', means: status}
