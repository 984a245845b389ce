"""What an error message says of a failed call."""
