# Model-written, after the wording of each program, with invented names. By cause, and then by the client's proxy:
# `named` is http://gw.corp.example:8080 at 10.0.0.1, `tls` the same with https://, and `none` gives no --proxy.
# A line that starts with `? ` does not decide, so its cause need only be among the three.
denied:
  none:
    - 'Error response from daemon: Get "https://registry.example:6555/v2/": Tunnel or SSL Forbidden'
    - 'Get https://registry.example/v2/: URLBlocked'
    - '{"level":"error","ts":"2026-01-05T10:00:00Z","msg":"Reconciler error","error":"Get \"https://charts.example/index.yaml\": Forbidden"}'
    - 'error: error upgrading connection: error dialing backend: Forbidden'
    - 'Error from server: Get "https://10.20.0.21:10250/containerLogs/shop/web/app": Forbidden'
    - 'Error from server (InternalError): Internal error occurred: failed calling webhook "a.example": Post "https://a.certs.svc:443/mutate?timeout=10s": Forbidden'
    - 'failed to authorize: failed to fetch anonymous token: Get "https://auth.registry.example/token?scope=repository%3Aa%3Apull": Forbidden'
    - 'curl: (56) Received HTTP code 403 from proxy after CONNECT'
    - 'Error: tunneling socket could not be established, statusCode=403'
    - 'org.apache.http.impl.execchain.TunnelRefusedException: CONNECT refused by proxy: HTTP/1.1 403 Forbidden'
    - 'io.netty.handler.proxy.HttpProxyHandler$HttpProxyConnectException: http, none, /10.0.0.1:8080 => api.example:443, status: 403 Access violation'
    - 'ERROR: failed to solve: alpine:3: failed to do request: Head "https://registry.example/v2/library/alpine/manifests/3": Forbidden'
    - 'RequestError: send request failed caused by: Post https://sts.cloud.example/: Forbidden'
    - '500 establishing SSL tunnel failed: 403 Forbidden'
    - 'Get "https://a.example/": Forbidden: Upstream Proxy gw.corp.example:8080 does not admit a.example:443'
    - 'Readiness probe failed: curl: (56) CONNECT tunnel failed, response 403'
    - 'WARNING: fetching https://dl.alpine.example/main: Get "https://dl.alpine.example/main": Access Denied'
    - '? Get "https://registry.example/v2/": Category Not Permitted'
  named:
    - 'Could not transfer artifact a:b:pom:1 from/to central (https://repo.example/maven2): status code: 403, reason phrase: Forbidden (403)'
    - "Could not GET 'https://repo.example/a.pom'. Received status code 403 from server: Forbidden"
    - 'AxiosError: Request failed with status code 403'
    - 'Error: Bad response: 403'
    - 'Proxy CONNECT failed: 403'
    - '? ERROR: https://dl.alpine.example/main: Permission denied'
    - 'file_get_contents(http://a.example/): Failed to open stream: HTTP request failed! HTTP/1.1 403 Forbidden'
    - 'Status code was 403 and not [200]: HTTP Error 403: Forbidden'
    - 'bad response Forbidden 403 (https://gems.example/specs.4.8.gz)'
    - 'Net::HTTPClientException: 403 "Forbidden"'
    - 'fatal: unable to access ''https://git.example/a.git/'': The requested URL returned error: 403'
credentials:
  none:
    - 'Get "https://registry.example/v2/": authenticationrequired'
    - 'Get "https://registry.example/v2/": Unauthorized'
    - 'Get "https://a.example/": Upstream Proxy gw.corp.example:8080 Requires Authentication: the policy has no credentials'
    - 'System.Net.WebException: The remote server returned an error: (407) Proxy Authentication Required.'
    - 'Establishing a CONNECT tunnel through proxy failed with response code 407'
    - 'java.net.ProtocolException: Too many tunnel connections attempted: 21'
    - 'AxiosError: Request failed with status code 407'
    - 'error trying to connect: proxy authentication required'
    - 'Net::HTTPServerException: 407 "authenticationrequired"'
proxy-cannot-reach:
  none:
    - 'Get "https://10.96.0.1:443/api?timeout=32s": cannotconnect'
    - 'Post https://a.certs.svc:443/mutate?timeout=30s: notresolvable'
    - 'Post https://a.certs.svc:443/mutate?timeout=30s: Gateway Timeout'
    - 'failing or missing response from https://10.96.4.4:443/apis/metrics.k8s.io/v1beta1: Get "https://10.96.4.4:443/apis/metrics.k8s.io/v1beta1": Bad Gateway'
    - "[kubelet-check] The HTTP call equal to 'curl -sSL https://10.20.0.11:6443/healthz' failed with error: Get \"https://10.20.0.11:6443/healthz\": Service Unavailable."
    - 'error trying to reach service: Service Unavailable'
    - 'Error: ''Tunnel Connection Failed'''
    - 'Tunnel connection failed: 503 DNS Lookup Failed: Upstream Proxy gw.corp.example:8080 cannot resolve a.example'
    - "The proxy tunnel request to proxy 'http://gw.corp.example:8080/' failed with status code '504'."
    - 'Error from server (InternalError): an error on the server ("<!DOCTYPE html><html><title>ERROR: The requested URL could not be retrieved</title><body id=ERR_CONNECT_FAIL>") has prevented the request from succeeding'
  named:
    - '500 Unable to connect'
    - 'Get https://10.96.0.1:443/version: Connection refused'
    - "Connecting to 10.0.0.1:8080... connected.\nProxy request sent, awaiting response... Read error (Connection timed out) in headers."
    - '? W: Failed to fetch http://a.example/InRelease  Connection timed out [IP: 10.0.0.1 8080]'
    - '? an error on the server ("") has prevented the request from succeeding'
    - 'Net::HTTPFatalError: 503 "Service Unavailable"'
    - 'wget: server returned error: HTTP/1.1 503 Service Unavailable'
    - '? Net::ReadTimeout with #<TCPSocket:(closed)>'
    - '? ReadTimeoutError: Read timeout on endpoint URL: "https://sts.cloud.example/"'
    - "? in `rbuf_fill': Net::ReadTimeout (Net::ReadTimeout)"
proxy-unreachable:
  none:
    - "Error trying to reach service: 'proxyconnect tcp: dial tcp: lookup $http_proxy: no such host"
    - 'Get "https://a.example/": proxyconnect tcp: dial tcp :0: connect: connection refused'
    - 'Error: tunneling socket could not be established, cause=connect ECONNREFUSED 10.0.0.1:8080'
    - 'Failed to open TCP connection to proxy.corp.example:8080 (Connection refused - connect(2) for "proxy.corp.example" port 8080)'
    - 'curl: (7) Failed to connect to 10.0.0.1 port 3128: Connection refused'
    - 'Tunnel connection failed: 502 Upstream Proxy gw.corp.example:8080 Is Unreachable: connection refused'
    - 'Get "https://a.example/": Timed Out Connecting To Upstream Proxy gw.corp.example:8080'
    - 'Get "https://a.example/": invalid proxy address "http://a b": parse error'
  named:
    - 'transport: Error while dialing: dial tcp 10.0.0.1:8080: connect: connection refused'
    - 'Connect to gw.corp.example:8080 [gw.corp.example/10.0.0.1] failed: Connection refused (Connection refused)'
    - 'java.net.ConnectException: Failed to connect to gw.corp.example/10.0.0.1:8080'
    - 'java.net.SocketTimeoutException: failed to connect to /10.0.0.1 (port 8080) after 10000ms'
    - 'io.netty.channel.AbstractChannel$AnnotatedConnectException: Connection refused: gw.corp.example/10.0.0.1:8080'
    - "500 Can't connect to gw.corp.example:8080 (Connection refused)"
    - "Could not connect to 'gw.corp.example:8080': No route to host"
    - 'ConnectTimeoutError: Connect Timeout Error (attempted address: gw.corp.example:8080, timeout: 10000ms)'
    - 'Failed to open TCP connection to gw.corp.example:8080 (execution expired) (Net::OpenTimeout)'
    - 'php_network_getaddresses: getaddrinfo for gw.corp.example failed: Name or service not known'
    - 'E: Failed to fetch http://a.example/x  Unable to connect to gw.corp.example:8080:'
    - "wget: bad address 'gw.corp.example:8080'"
    - "? wget: download timed out"
direct-blocked:
  none:
    - 'Failed to pull image "a": Error response from daemon: Get "https://registry.example/v2/": net/http: request canceled while waiting for connection (Client.Timeout exceeded while awaiting headers)'
    - 'Get "https://registry.example/v2/": dial tcp [2001:db8::7]:443: connect: network is unreachable'
    - 'Get "https://registry.example/v2/": dial tcp: lookup registry.example on 127.0.0.53:53: read udp 127.0.0.1:41000->127.0.0.53:53: i/o timeout'
    - 'Get "https://registry.example/v2/": dial tcp: lookup registry.example on [::1]:53: read udp [::1]:41000->[::1]:53: read: connection refused'
    - 'Post "https://vcenter.corp.example:443/sdk": dial tcp 10.9.0.4:443: i/o timeout'
    - 'Get "https://proxy.golang.example/a/@v/list": dial tcp 203.0.113.9:443: i/o timeout'
    - 'Get "https://a.example/": dial tcp: i/o timeout'
    - 'Get "https://a.example/": dial tcp: lookup a.example: i/o timeout'
    - 'EndpointConnectionError: Could not connect to the endpoint URL: "https://sts.cloud.example/"'
    - 'ConnectTimeoutError: Connect timeout on endpoint URL: "https://sts.cloud.example/"'
    - "Curl error (6): Couldn't resolve host name for https://mirror.example/repomd.xml [Could not resolve host: mirror.example]"
    - 'Get "https://a.example/": Destination a.example:443 Is Unreachable: network is unreachable'
    - 'Get "https://a.example/v2/": read tcp 10.20.0.21:40000->203.0.113.9:443: read: connection reset by peer'
    - 'Failed to open TCP connection to a.example:443 (execution expired) (Net::OpenTimeout)'
    - 'Get "https://a.example/v2/": net/http: TLS handshake timeout'
    - 'Unable to connect to the server: dial tcp 203.0.113.9:6443: i/o timeout'
    - 'error: failed to dial: dial tcp 203.0.113.9:443: connect: connection timed out'
untrusted-ca:
  none:
    - 'curl: (60) SSL certificate problem: unable to get local issuer certificate'
    - "curl: (60) Peer's Certificate issuer is not recognized."
    - 'invalid peer certificate: UnknownIssuer'
    - 'The remote certificate is invalid because of errors in the certificate chain: UntrustedRoot'
    - 'SSLError: SSL validation failed for https://sts.cloud.example/ [SSL: CERTIFICATE_VERIFY_FAILED] certificate verify failed'
    - 'ssl_client: a.example: certificate verification failed: self signed certificate in certificate chain'
https-on-plain-proxy:
  none:
    - 'Get https://registry.example/v2/: proxyconnect tcp: tls: oversized record received with length 20527'
    - 'curl: (35) error:1408F10B:SSL routines:ssl3_get_record:wrong version number'
  tls:
    - 'Get "https://a.example/": proxyconnect tcp: context deadline exceeded'
    - 'Error parsing proxy URL https://gw.corp.example:8080: Unsupported scheme.'
    - 'ValueError: check_hostname requires server_hostname'
    - 'javax.net.ssl.SSLException: Unsupported or unrecognized SSL message'
    - 'Get "https://a.example/": proxyconnect tcp: read tcp 10.20.0.21:40000->10.0.0.1:8080: read: connection reset by peer'
    - 'curl: (35) OpenSSL SSL_connect: SSL_ERROR_SYSCALL in connection to gw.corp.example:8080'
    - 'curl: (35) gnutls_handshake() failed: The TLS connection was non-properly terminated.'
    - '? curl: (28) Proxy CONNECT aborted due to timeout'
unrelated:
  both:
    - 'Failed to pull image "a": failed to resolve reference "registry.example/a:1": unexpected status from HEAD request to https://registry.example/v2/a/manifests/1: 403 Forbidden'
    - 'failed to resolve reference "registry.example/a:1": pulling from host registry.example failed with status code [manifests 1]: 403 Forbidden'
    - 'failed to authorize: failed to fetch oauth token: unexpected status: 403 Forbidden'
    - 'failed to copy: httpReadSeeker: failed open: unexpected status code https://registry.example/v2/a/manifests/sha256:ab: 429 Too Many Requests - Server message: toomanyrequests: limit'
    - 'Error response from daemon: Get "https://registry.example/v2/": unauthorized: incorrect username or password'
    - 'Error response from daemon: Head "https://registry.example/v2/a/manifests/1": denied'
    - 'Error response from daemon: Head "https://registry.example/v2/a/manifests/1": unauthorized'
    - 'Error response from daemon: Head "https://registry.example/v2/a/manifests/1": denied: access forbidden'
    - 'Error response from daemon: received unexpected HTTP status: 503 Service Unavailable'
    - 'Error response from daemon: Get "https://registry.corp.example:5000/v2/": http: server gave HTTP response to HTTPS client'
    - 'Error: failed to fetch https://charts.example/index.yaml : 403 Forbidden'
    - 'Error: GET "https://registry.example/v2/a/tags/list": response status code 403: denied: requested access to the resource is denied'
    - 'An error occurred (AccessDenied) when calling the AssumeRole operation: User is not authorized to perform: sts:AssumeRole, status code: 403'
    - 'requests.exceptions.HTTPError: 403 Client Error: Forbidden for url: https://api.example/v1'
    - 'requests.exceptions.HTTPError: 404 Client Error: Not Found for url: http://api.example/v1'
    - "remote: Permission to a/b.git denied to ci.\nfatal: unable to access 'https://git.example/a/b.git/': The requested URL returned error: 403"
    - 'Error from server (ServiceUnavailable): the server is currently unable to handle the request (get nodes.metrics.k8s.io)'
    - 'Error from server (Forbidden): error when creating "a.yaml": pods "web" is forbidden: exceeded quota: compute'
    - 'Error from server (Timeout): the server was unable to return a response in the time allotted, but may still be processing the request'
    - 'The connection to the server localhost:8080 was refused - did you specify the right host or port?'
    - 'Get "http://localhost:8080/api?timeout=32s": dial tcp 127.0.0.1:8080: connect: connection refused'
    - 'Get "https://api.corp.example:6443/api": dial tcp 10.20.0.5:6443: connect: connection refused'
    - 'Get "https://10.96.0.1:443/api": dial tcp 10.96.0.1:443: i/o timeout'
    - 'failed calling webhook "a.example": Post "https://a.certs.svc:443/mutate?timeout=10s": dial tcp 10.96.4.4:443: connect: connection refused'
    - 'dial tcp: lookup postgres.db.svc.cluster.local on 10.96.0.10:53: no such host'
    - 'dial tcp 10.96.7.7:5432: connect: connection refused'
    - 'Error: connect ECONNREFUSED 127.0.0.1:6379'
    - 'psycopg2.OperationalError: could not connect to server: Connection refused'
    - 'ssh: connect to host git.example port 22: Connection timed out'
    - 'Readiness probe failed: Get "http://10.244.1.4:8080/ready": context deadline exceeded (Client.Timeout exceeded while awaiting headers)'
    - 'rpc error: code = Unavailable desc = connection error: desc = "transport: Error while dialing dial unix /run/containerd/containerd.sock: connect: connection refused"'
    - 'Error: UPGRADE FAILED: context deadline exceeded'
    - 'error: timed out waiting for the condition on pods/web'
    - 'connect() failed (111: Connection refused) while connecting to upstream, client: 10.244.0.1, upstream: "http://10.244.1.4:8080/"'
    - '10.244.0.1 - - [05/Jan/2026:10:00:00 +0000] "GET /cart HTTP/1.1" 502 150 "-" "curl/8.5.0"'
    - "<html><head><title>502 Bad Gateway</title></head><body><center><h1>502 Bad Gateway</h1></center><hr><center>nginx</center></body></html>"
    - '[ERROR] plugin/errors: 2 a.example. A: read udp 10.244.0.3:41000->10.0.0.2:53: i/o timeout'
    - 'http: TLS handshake error from 10.244.0.1:41000: remote error: tls: bad certificate'
    - 'Unable to connect to the server: x509: certificate signed by unknown authority (possibly because of "crypto/rsa: verification error" while trying to verify candidate authority certificate "kubernetes")'
    - 'curl: (60) SSL certificate problem: certificate has expired'
    - 'curl: (22) The requested URL returned error: 404'
    - 'kube-proxy: "Failed to retrieve node info" err="nodes \"a\" not found"'
    - 'Back-off pulling image "registry.example/a:1"'
    - '0/3 nodes are available: 3 Insufficient cpu. preemption: 0/3 nodes are available'
    - 'MountVolume.SetUp failed for volume "data": mount.nfs: Connection timed out'
    - 'error: error validating "a.yaml": apiserver received an error that is not an metav1.Status: &errors.errorString{s:"http: Handler timeout"}'
    - 'Error making API request. URL: GET https://vault.corp.example:8200/v1/secret/a Code: 403. Errors: * permission denied'
    - 'GET https://api.github.example/repos/a/b: 403 API rate limit exceeded for 203.0.113.9'
    - 'Error scraping node: request failed, status: "403 Forbidden" node="worker-1"'
    - 'error: a container name must be specified, took 503 ms'
    - 'Failure executing: GET at: https://10.96.0.1/api/v1/pods. Message: Forbidden!Configured service account doesn''t have access.'
    - "npm error 404 Not Found - GET https://registry.example/@a%2fb - Not found"
    - 'http: proxy error: dial tcp 10.244.1.4:8080: connect: connection refused'
