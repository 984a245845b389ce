"""All reading: policies, logins, manifests and node trees."""
