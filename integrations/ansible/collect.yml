# Pack every node's proxy settings, and audit them together. It changes no node.
#   ansible-playbook -i INVENTORY collect.yml -e outroute_program=dist/outroute
# See docs/fleets.md.

- name: Collect and audit the nodes
  hosts: all
  gather_facts: false
  tasks:
    - name: Collect and audit
      ansible.builtin.import_role: {name: outroute, tasks_from: collect}
