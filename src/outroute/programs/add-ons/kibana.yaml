apiVersion: outroute.dev/v1alpha1
kind: Program
metadata: {name: kibana}
spec:
  description: Elastic's web interface. Its package registry has a proxy setting of its own.
  upstream:
    - elastic/kibana x-pack/plugins/fleet/server/services/epm/registry/proxy.ts
    - elastic/helm-charts kibana/values.yaml
  language: typescript
  images: ["*/kibana"]
  charts:
    - {name: kibana, env: extraEnvs}
  ownProxy: {ignoresVariables: true}
  calls:
    - url: "{xpack.fleet.registryUrl|$XPACK_FLEET_REGISTRYURL|=https://epr.elastic.co}"
      purpose: package registry
      optional: true
      when: {"@image": "*"}
      ownProxy: {url: xpack.fleet.registryProxyUrl|$XPACK_FLEET_REGISTRYPROXYURL, ignoresVariables: true}
  resources:
    - group: kibana.k8s.elastic.co
      kind: Kibana
      plural: kibanas
      purpose: package registry
      calls:
        - url: "{spec.config.xpack.fleet.registryUrl|=https://epr.elastic.co}"
          optional: true
          ownProxy: {url: spec.config.xpack.fleet.registryProxyUrl|$XPACK_FLEET_REGISTRYPROXYURL, ignoresVariables: true}
