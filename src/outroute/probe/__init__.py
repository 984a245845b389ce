"""Really try calls. `attempts`, `logins`, `verdicts`, `issuer` and `allow_list` are pure."""
