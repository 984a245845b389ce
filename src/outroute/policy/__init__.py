"""The ProxyPolicy document."""
