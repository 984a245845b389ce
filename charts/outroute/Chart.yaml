apiVersion: v2
name: outroute
description: The outroute operator, which keeps a cluster's proxy settings right as the cluster changes
type: application
version: 0.2.0
appVersion: "0.2.0"
