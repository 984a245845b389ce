# A post-renderer for Helm 4. It runs the `outroute` that is on PATH; docs/inject.md shows its use.
apiVersion: v1
type: postrenderer/v1
name: outroute
version: 1.0.0
runtime: subprocess
runtimeConfig:
  platformCommand:
    - os: windows
      command: outroute
      args: [inject]
    - command: ${HELM_PLUGIN_DIR}/post-render
