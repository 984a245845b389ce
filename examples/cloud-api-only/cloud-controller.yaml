# A vSphere cloud controller, cut down to what matters here.
apiVersion: v1
kind: ConfigMap
metadata:
  name: vsphere-cloud-config
  namespace: kube-system
data:
  vsphere.conf: |
    global:
      secretName: vcenter-login
      secretNamespace: kube-system
    vcenter:
      main:
        server: vcenter.corp.example
        datacenters: [east]
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: vsphere-cloud-controller-manager
  namespace: kube-system
spec:
  selector:
    matchLabels: {app: vsphere-ccm}
  template:
    metadata:
      labels: {app: vsphere-ccm}
    spec:
      hostNetwork: true
      serviceAccountName: cloud-controller-manager
      containers:
        - name: controller
          image: registry.corp.example/cloud-provider-vsphere:v1.33.0
          args: [--cloud-provider=vsphere, --cloud-config=/etc/cloud/vsphere.conf]
          volumeMounts:
            - {name: config, mountPath: /etc/cloud, readOnly: true}
      volumes:
        - name: config
          configMap: {name: vsphere-cloud-config}
