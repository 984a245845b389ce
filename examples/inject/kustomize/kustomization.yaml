namespace: ci
resources: [runner.yaml]
transformers: [policy.yaml]
