# Bring every node to one policy: a canary, the other workers in growing batches, then the control plane.
#   ansible-playbook -i INVENTORY rollout.yml -e outroute_policy=policy.yaml -e outroute_program=dist/outroute
# See docs/fleets.md.

- name: Find the control plane
  hosts: all
  gather_facts: false
  any_errors_fatal: true # A node that cannot be reached stops the rollout before anything has changed.
  tasks:
    - name: Sort the nodes
      ansible.builtin.import_role: {name: outroute, tasks_from: sort}

- name: Change the workers
  hosts: all:!outroute_control_plane
  gather_facts: false
  serial: "{{ outroute_batches | default([1, 2, 4, 8, 16]) }}"
  roles: [outroute]
  post_tasks:
    # Only here, so that each other node of the batch is still probed, and rolled back if need be.
    - name: Stop if a node of this batch has failed
      ansible.builtin.fail:
        msg: "{{ ansible_play_hosts_all | difference(ansible_play_hosts) | join(', ') }} failed, so no further node is changed."
      when: ansible_play_hosts_all | difference(ansible_play_hosts) | length > 0
      any_errors_fatal: true

- name: Change the control plane
  hosts: all:&outroute_control_plane
  gather_facts: false
  serial: 1
  roles: [outroute]
