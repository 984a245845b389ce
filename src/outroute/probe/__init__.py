"""Really try calls. `attempts`, `credentials`, `verdicts` and `allow_list` are pure."""
