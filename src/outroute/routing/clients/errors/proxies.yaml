# What proxies write in their own headers and pages.
- {words: [err_dns_fail, dns_unresolved_hostname, unable to determine ip address from host name], means: proxy-answer, verdict: dns-failure}
- {words: [err_cache_access_denied, cache access denied], means: proxy-answer, verdict: password-refused}
- {words: [err_access_denied, access control configuration prevents, policy_denied, content_filter_denied, because of its content categorization], means: proxy-answer, verdict: destination-denied}
- {words: [err_connect_fail, err_cannot_forward, 'network error (tcp_error)'], means: proxy-answer, verdict: destination-unreachable}
- {words: [403 filtered, tunnel or ssl forbidden, 403 access violation, urlblocked], means: proxy-answer, verdict: destination-denied}
- {words: [500 unable to connect], means: proxy-answer, verdict: destination-unreachable}
- {words: [the requested url could not be retrieved, squid software foundation], at: proxy, means: tunnel-failed}
# outroute's relay names the hop that failed, so its status says nothing more.
- {words: [does not admit], match: 'Upstream Proxy {proxy} does not admit {destination}', means: proxy-answer, verdict: destination-denied, is_whole: true}
- {words: [requires authentication], match: 'Upstream Proxy {proxy} Requires', means: proxy-answer, verdict: password-refused, is_whole: true}
- {words: [cannot resolve], match: 'Upstream Proxy {proxy} cannot resolve {destination}', means: proxy-answer, verdict: dns-failure, is_whole: true}
- {words: [did not reach], match: 'Upstream Proxy {proxy} Did Not Reach {destination}', means: proxy-answer, verdict: destination-unreachable, is_whole: true}
- {words: [upstream proxy], match: 'Lookup Failed For Upstream Proxy {peer}', at: proxy, means: dns, is_whole: true}
- {words: [upstream proxy], match: 'Connecting To Upstream Proxy {peer}', at: proxy, means: connect-timeout, is_whole: true}
- {words: [upstream proxy], match: 'Upstream Proxy {peer} Is Unreachable', at: proxy, means: connect-failed, is_whole: true}
- {words: [upstream proxy], match: 'Waiting For Upstream Proxy {proxy}', means: proxy-silent, is_whole: true}
- {words: [failed for destination], match: 'Lookup Failed For Destination {peer}', at: destination, means: dns, is_whole: true}
- {words: [connecting to destination], match: 'Timed Out Connecting To Destination {peer}', at: destination, means: connect-timeout, is_whole: true}
- {words: [is unreachable], match: '(?-i:Destination) {peer} Is Unreachable', at: destination, means: connect-failed, is_whole: true}
