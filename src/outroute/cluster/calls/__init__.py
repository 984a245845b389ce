"""Outbound calls: those that follow from the facts, and those that a program's configuration names."""
