"""Entries, decisions and models of HTTP clients."""
