- name: Get the script that packs a node
  ansible.builtin.command:
    argv: "{{ [outroute_local_program, 'collect'] + outroute_local_sources }}"
    expand_argument_vars: false
    strip_empty_ends: false
  delegate_to: localhost
  become: false
  run_once: true
  register: outroute_script
  check_mode: false
  changed_when: false

- name: Collect the node
  outroute:
    command: collect
    root: "{{ outroute_root }}"
    script: "{{ outroute_script.stdout }}"
    archive: "{{ outroute_archives }}/{{ inventory_hostname }}.tar"
  become: "{{ outroute_become }}"
  register: outroute_result

# Only this run's archives count: an older one would hide a node that did not answer.
- name: Audit the nodes together
  vars:
    archives: "{{ ansible_play_hosts | map('extract', hostvars, ['outroute_result', 'archive']) | list }}"
    policy: "{{ ['--policy', outroute_policy | expanduser | realpath] if outroute_policy else [] }}"
  ansible.builtin.command:
    argv: >-
      {{ [outroute_local_program, 'audit'] + ['--root='] | product(archives) | map('join') | list
         + outroute_local_sources + policy }}
    expand_argument_vars: false
  delegate_to: localhost
  become: false
  run_once: true
  register: outroute_audit
  check_mode: false
  changed_when: false
  failed_when: outroute_audit.rc not in [0, 1]

- name: Show the report
  ansible.builtin.debug:
    msg: "{{ outroute_audit.stdout_lines + outroute_audit.stderr_lines }}"
  run_once: true

- name: Fail on an error finding, or a node that was not collected
  vars:
    missing: "{{ ansible_play_hosts_all | difference(ansible_play_hosts) }}"
  ansible.builtin.fail:
    msg: "{{ 'The audit does not cover ' ~ missing | join(', ') ~ '.' if missing else 'The audit found errors.' }}"
  when: outroute_audit.rc == 1 or missing | length > 0
  run_once: true
