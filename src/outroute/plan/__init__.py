"""From a policy and facts to the final, spelled values."""
