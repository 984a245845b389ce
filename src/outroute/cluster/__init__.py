"""What a cluster is: facts, components, their calls and settings, and the judge of flows."""
