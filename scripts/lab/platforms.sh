debian gettext-base python3-configobj python3-jinja2 python3-jsonpatch python3-jsonschema python3-netifaces \
  python3-oauthlib python3-requests python3-serial python3-yaml
conda talos talosctl=1.12.6

# Only unpacked. Installed, cloud-init would enable services that call metadata addresses at the next boot.
if [ ! -d "$lab/cloud-init" ]; then
  mkdir -p "$lab"
  unpacking=$(mktemp -d "$lab/unpacking.XXXXXX")
  apt-get update -qq
  (cd "$unpacking" && apt-get download -qq -o APT::Sandbox::User=root cloud-init && dpkg-deb -x ./*.deb files)
  mv "$unpacking/files" "$lab/cloud-init"
  rm -r "$unpacking"
fi
