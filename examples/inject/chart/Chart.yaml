apiVersion: v2
name: runner
version: 1.0.0
