apiVersion: outroute.dev/v1alpha1
kind: Program
metadata: {name: shell}
spec:
  description: Login shells, through /etc/environment.
  upstream: ["pam_env(8)"]
  component: true
  client: default
  runsAs: host
  writer: environment
  exposesCredentials: /etc/environment is readable by everyone
  sizeLimits:
    - {bytes: 1024, severity: warning, effect: Linux-PAM before 1.4 cannot read that line of /etc/environment}
    - {bytes: 8192, severity: error, effect: Linux-PAM before 1.6 cannot read that line of /etc/environment}
  calls:
    - {url: "https://dl.k8s.io", purpose: downloads, example: true}
    - {to: controlPlaneEndpoint, purpose: kubectl, optional: true}
  hook: shell
