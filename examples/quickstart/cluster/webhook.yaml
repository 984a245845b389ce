apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: certs
webhooks:
  - name: check.certs.example
    admissionReviewVersions: [v1]
    sideEffects: None
    clientConfig:
      service: {namespace: certs, name: webhook}
