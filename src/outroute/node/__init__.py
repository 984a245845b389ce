"""Change a node in place. `change`, `wanted`, `static_pods`, `conflicts`, `effects` and `diff` are pure."""
