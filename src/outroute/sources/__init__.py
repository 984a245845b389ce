"""All reading: policies, credentials, manifests and node trees."""
