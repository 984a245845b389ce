"""What the operator decides: observed state in, wanted objects, status and admission answers out. No I/O."""
