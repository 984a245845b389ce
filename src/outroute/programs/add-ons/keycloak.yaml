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
  clientByVersion: {<26.8: keycloak-26.7}
  calls:
    - each: identityProviders
      url: "{config.tokenUrl}"
      <<: &provider
        purpose: identity provider
        unless: {"--spi-connections-http-client-*proxy-mappings": "*"}
        unlessVariable: ["*PROXY_MAPPINGS"]
    - {<<: *provider, each: identityProviders, when: {providerId: google}, url: "https://oauth2.googleapis.com"}
    - <<: *provider
      each: identityProviders
      when: {providerId: github}
      url: "{config.baseUrl|=https://github.com}"
    - {<<: *provider, each: identityProviders, when: {providerId: gitlab}, url: "https://gitlab.com"}
    - <<: *provider
      each: identityProviders
      when: {providerId: microsoft}
      url: "https://login.microsoftonline.com"
