# A kubelet that runs as an unprivileged user needs newuidmap, and its pods a network.
debian containernetworking-plugins uidmap

# Only unpacked. Installed, it would enable a service, and conflict with any other Docker on this machine.
debian libdevmapper1.02.1
if [ ! -d "$lab/docker" ]; then
  mkdir -p "$lab"
  unpacking=$(mktemp -d "$lab/unpacking.XXXXXX")
  apt-get update -qq
  (cd "$unpacking" && apt-get download -qq -o APT::Sandbox::User=root docker.io && dpkg-deb -x ./*.deb files)
  mv "$unpacking/files" "$lab/docker"
  rm -r "$unpacking"
fi
