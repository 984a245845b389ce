apiVersion: outroute.dev/v1alpha1
kind: Program
metadata: {name: ingress-nginx}
spec:
  description: Serves Ingresses. Its controller reads the variables, and nginx beside it does not.
  upstream:
    - kubernetes/ingress-nginx internal/nginx/maxmind.go
    - kubernetes/ingress-nginx charts/ingress-nginx/values.yaml
  language: go
  client: go
  images: ["*/ingress-nginx/controller", "*/ingress-nginx/controller-chroot", "*/nginx-ingress-controller"]
  charts:
    - {name: ingress-nginx, env: controller.extraEnvs}
  calls:
    - {to: kubernetesAPI}
    - url: "{--maxmind-mirror|=https://download.maxmind.com}"
      purpose: GeoIP database
      when: {--maxmind-license-key|--maxmind-mirror: "*"}
  resources:
    - group: networking.k8s.io
      kind: Ingress
      plural: ingresses
      purpose: nginx's authentication requests
      calls:
        - url: "{metadata.annotations.nginx.ingress.kubernetes.io/auth-url}"
          optional: true
          symptom: 500 for every request
          ownProxy: {ignoresVariables: true, advice: "nginx cannot use a forward proxy: name a Service that can, such as oauth2-proxy."}
