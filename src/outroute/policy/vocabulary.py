"""The `auto:` words that a policy may use."""

AUTO_PREFIX = "auto:"
CLUSTER_WORDS = ("loopback", "kubernetesAPI", "controlPlane", "services", "pods", "nodes", "clusterDNS", "metadata")
AUTO_WORDS = ("cluster", *CLUSTER_WORDS, "cloudAPI")
