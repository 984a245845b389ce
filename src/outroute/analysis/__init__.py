"""The one analysis of a cluster: its processes, their calls and routes, and the findings with their fixes."""
