"""The controller and the admission webhooks. `core/` decides, with no I/O; the modules beside it carry that out."""
