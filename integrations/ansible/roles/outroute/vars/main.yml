outroute_local_sources: "{{ ['--file='] | product(outroute_sources | map('expanduser') | map('realpath')) | map('join') | list }}"
