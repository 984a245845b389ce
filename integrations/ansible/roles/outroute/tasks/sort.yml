- name: Look for the files of a control plane
  ansible.builtin.raw: >-
    cd {{ outroute_root | quote }} &&
    for path in etc/kubernetes/manifests/kube-apiserver.yaml etc/kubernetes/manifests/etcd.yaml
    var/lib/rancher/k3s/server var/lib/rancher/rke2/server; do if test -e $path; then echo is-control-plane; fi; done
  become: "{{ outroute_become }}"
  check_mode: false
  register: outroute_found
  changed_when: false

- name: Put the node into the group outroute_control_plane
  ansible.builtin.group_by: {key: outroute_control_plane}
  changed_when: false
  when: >-
    'is-control-plane' in outroute_found.stdout
    or group_names | intersect(['control_plane', 'kube_control_plane', 'etcd']) | length > 0
