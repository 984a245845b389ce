- name: Apply the policy, test the node, and roll back if it fails
  outroute:
    command: apply
    root: "{{ outroute_root }}"
    policy: "{{ outroute_policy }}"
    program: "{{ outroute_program }}"
    sources: "{{ outroute_sources }}"
    apply_options: "{{ outroute_apply_options }}"
    probe: "{{ outroute_probe }}"
    probe_options: "{{ outroute_probe_options }}"
    verify: "{{ outroute_verify }}"
  become: "{{ outroute_become }}"
  register: outroute_result

- name: Show the warnings and notes
  ansible.builtin.debug: {var: outroute_result.notes}
  when: outroute_result.notes | length > 0
