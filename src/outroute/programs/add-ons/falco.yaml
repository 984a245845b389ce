apiVersion: outroute.dev/v1alpha1
kind: Program
metadata: {name: falco}
spec:
  description: Watches system calls. Its HTTP output uses libcurl.
  upstream:
    - falcosecurity/charts charts/falco/values.yaml
  language: c++
  client: curl-8
  images: ["*/falco", "*/falco-no-driver"]
  charts:
    - {name: falco, env: extra.env}
  calls:
    - {each: http_output, when: {enabled: "true"}, url: "{url}", purpose: alerts}
