# docs/fleets.md explains these.
outroute_policy: ""
outroute_program: ""
outroute_root: /
outroute_sources: []
outroute_apply_options: []
outroute_probe: "{{ outroute_root == '/' }}"
outroute_probe_options: []
outroute_verify: ""
outroute_become: "{{ outroute_root == '/' }}"
outroute_archives: outroute-nodes
outroute_local_program: "{{ outroute_program | expanduser | realpath if outroute_program else 'outroute' }}"
