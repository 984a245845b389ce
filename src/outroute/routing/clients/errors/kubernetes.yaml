# What Kubernetes and the runtimes wrap around their client's error, and their own errors that look like a proxy's.
- words: [unable to connect to the server, error trying to reach service, error dialing backend, error sending request]
  match: '(?:connect to the server|reach service|dialing backend|sending request): ''?{phrase}'
  means: proxy-answer
- {words: ["error: '"], match: '^\s*Error: ''(?:dial tcp \S{1,60}: )?{phrase}''\s*$', means: proxy-answer}
- {words: ['trying to reach: ']}
- words: [proxy error from, proxy server returned, unable to upgrade connection]
  match: '(?:while dialing {destination}, code|CONNECT request to \S{1,300} returned response:) {status}'
  means: proxy-answer
- {words: [connect request to], match: 'CONNECT request to \S{1,300} returned response: {status}', means: proxy-answer}
- {words: [failed to pull], match: 'desc = context deadline exceeded', means: timeout}
# client-go's words for an answer that is no API server's.
- {words: [has prevented the request from succeeding], match: 'on the server \("(?:<|"\))', means: hidden}
- {words: [unable to connect to the server], match: 'server: context deadline exceeded', means: timeout}
- {words: [unable to connect to the server], match: 'server: (?:unexpected )?EOF', means: closed}
- {words: [unable to connect to the server], match: 'server: dial tcp', at: destination}
# kubectl says this also where the proxy refused.
- {words: [the connection to the server], match: 'connection to the server {destination} was refused', means: refused}
- words: [failed calling webhook, failed calling admission webhook, conversion webhook for, failing or missing response from]
  component: kube-apiserver
- {words: [error trying to reach service, error dialing backend, 'trying to reach: '], component: kube-apiserver}
- {words: [failed to pull and unpack image, failed to resolve reference], component: containerd}
- {words: [pinging container registry, pinging docker registry], component: crio}
- {words: [error response from daemon], component: docker}
- {words: [unable to register node with api server, error updating node status, failed to ensure lease exists], component: kubelet}

- words: ['is forbidden: ', 'forbidden: user ', 'forbidden (user=', error from server (forbidden), '"reason":"forbidden"', 'rbac: ']
  means: unrelated
  because: the API server itself refused, by RBAC, a quota or an admission rule
- {words: [': forbidden: '], match: '[\w\]]: Forbidden: (?!Upstream)\w', means: unrelated, because: 'the API server refused a field of the object'}
- {words: [denied the request, violates podsecurity], means: unrelated, because: an admission rule refused the object}
- words: [you must be logged in to the server, the server has asked for the client to provide credentials]
  means: unrelated
  because: the API server did not accept the client's credentials
- words: [the server is currently unable to handle the request, no endpoints available for service, 'etcdserver: ']
  means: unrelated
  because: the API server answered, and passes on a fault behind it; `kubectl get apiservices` and its log say more
- words: [candidate authority certificate "kubernetes", candidate authority certificate "minikubeca"]
  means: unrelated
  because: the kubeconfig holds the CA of another cluster, or an earlier one
- words: [probe failed, probe errored]
  means: unrelated
  because: the kubelet's probes never use a proxy
- words: [pull access denied, 'unauthorized: ', 'denied: ', no basic auth credentials, insufficient_scope, toomanyrequests]
  match: '(?-i:pull access denied|unauthorized: |(?<![a-z] )denied: |no basic auth|insufficient_scope|toomanyrequests)'
  means: unrelated
  because: the registry itself refused; check the image's name and its pull secret
- {words: [manifest unknown, 'code = notfound'], means: unrelated, because: 'the server answered that it has no such thing'}
- {words: [unexpected status, failed to fetch http], match: '(?:unexpected status|failed to fetch https?)\b.{0,600}?(?<![\w.:/-]){status} [A-Z]', means: server-status}
- {words: [': denied', ': unauthorized', ': forbidden'], match: '/v2/\S{0,600}: (?-i:denied|unauthorized|forbidden)\b', means: unrelated, because: the registry itself refused}
- words: ['failed with status code [', 'token: unexpected status', received unexpected http status, invalid status code from registry, 'error parsing http 403 response body']
  means: unrelated
  because: the registry itself gave that answer
- words: [accessdenied, unauthorizedoperation, authorizationfailed, is not authorized to perform, 'googleapi: error', invalidclienttokenid]
  means: unrelated
  because: the cloud's API itself refused; check the account's permissions
- words: [upstream connect error, no healthy upstream, while connecting to upstream, while reading response header from upstream]
  means: unrelated
  because: an ingress or a service mesh could not reach its backend
- {words: [<center>nginx, 'http: proxy error: '], means: unrelated, because: 'a reverse proxy answered, and not the forward one'}
- {words: [' http/1.', ' http/2'], match: '"[A-Z]{3,7} /\S{0,2000} HTTP/[\d.]{1,3}" {status}', means: unrelated, because: "this is a server's log of its own answers"}
- {words: ['request failed, status: '], means: unrelated, because: 'the kubelet itself refused the scrape'}
- {words: [dial unix, 'unix://', docker.sock], means: unrelated, because: 'a local socket failed, and no proxy carries those'}
- words: [psycopg, 'pq: ', sqlstate, 'jdbc:', 'redis.exceptions', mysql server, mongoserverselectionerror, 'ssh: ', 'amqp://', mount.nfs]
  means: unrelated
  because: that protocol is not HTTP, and its clients read no proxy variable
- {words: ['plugin/errors'], means: unrelated, because: 'CoreDNS cannot reach its upstream, and DNS never goes through a proxy'}
