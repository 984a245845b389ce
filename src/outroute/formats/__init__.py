"""One module for each syntax, reading and writing together."""
