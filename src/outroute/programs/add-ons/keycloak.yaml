apiVersion: outroute.dev/v1alpha1
kind: Program
metadata: {name: keycloak}
spec:
  description: An identity provider. It reads the variables in its own way, and not Java's properties.
  upstream:
    - keycloak/keycloak services/src/main/java/org/keycloak/connections/httpclient/ProxyMappings.java
    - codecentric/helm-charts charts/keycloakx/values.yaml
  language: java
  client: keycloak
  images: ["*/keycloak"]
  calls:
    - {url: "{identityProviders.config.tokenUrl}", purpose: identity provider, unlessVariable: ["*PROXY_MAPPINGS"]}
