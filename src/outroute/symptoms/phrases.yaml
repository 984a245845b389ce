# The reason phrases with which proxies refuse a CONNECT, by what they mean.
password-refused:
  - Proxy Authentication Required
  - Proxy Authorization Required
  - Proxy Access Denied
  - Authentication Required
  - authenticationrequired
  - Unauthorized
destination-denied:
  - Forbidden
  - Filtered
  - Tunnel or SSL Forbidden
  - Access violation
  - Access Denied
  - Denied
  - Blocked
  - URLBlocked
  - Request blocked
  - Request rejected by proxy
  - Method Not Allowed
  - Not Allowed
  - Unavailable For Legal Reasons
dns-failure: [notresolvable, Host Not Found, No such domain, Unknown Host, DNS Lookup Failed, Could not resolve host]
timeout: [Gateway Timeout, Gateway Time-out, Connection Timed Out]
destination-unreachable:
  - Service Unavailable
  - Service Temporarily Unavailable
  - Bad Gateway
  - badgateway
  - Internal Server Error
  - Unable to connect
  - cannotconnect
  - Connect failed
  - Connection Failed
  - Tunnel Connection Failed
  - Proxy Error
  - Network Error
  - Server Hangup
  - Parent proxy unreacheable
