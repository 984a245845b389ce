# Adds the plugin to an Argo CD that is installed with kustomize.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
configMapGenerator:
  - name: outroute-plugin
    files: [plugin.yaml, generate]
patches:
  - target: {kind: Deployment, name: argocd-repo-server}
    patch: |
      - op: add
        path: /spec/template/spec/containers/-
        value:
          name: outroute
          image: localhost/outroute-argocd
          command: [/var/run/argocd/argocd-cmp-server]
          securityContext:
            runAsNonRoot: true
            runAsUser: 999
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
            seccompProfile: {type: RuntimeDefault}
          env:
            - {name: HOME, value: /tmp}
          volumeMounts:
            - {name: var-files, mountPath: /var/run/argocd}
            - {name: plugins, mountPath: /home/argocd/cmp-server/plugins}
            - {name: outroute-plugin, mountPath: /home/argocd/cmp-server/config}
            - {name: outroute-policy, mountPath: /etc/outroute/argocd}
            - {name: outroute-tmp, mountPath: /tmp}
      - op: add
        path: /spec/template/spec/volumes/-
        value: {name: outroute-plugin, configMap: {name: outroute-plugin}}
      - op: add
        path: /spec/template/spec/volumes/-
        value: {name: outroute-policy, configMap: {name: outroute-policy}}
      - op: add
        path: /spec/template/spec/volumes/-
        value: {name: outroute-tmp, emptyDir: {}}
