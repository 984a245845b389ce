debian busybox-static ca-certificates containerd curl dash dnf iproute2 nftables openssl runc squid systemd util-linux wget
conda kubernetes kubernetes-server=1.34.3 kubernetes-client=1.34.3 kubernetes-node=1.34.3 etcd=3.4.16
