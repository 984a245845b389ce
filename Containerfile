# The operator and the relay sidecar, in one image. The base needs Python 3.11 or later, with venv
# and its headers, and grep for the sidecar's start-up probe.
ARG BASE_IMAGE=docker.io/library/python:3.13-slim

FROM ${BASE_IMAGE} AS build
# The extra `kerberos` is compiled. Its libraries and a compiler come from the base's apt, unless it has them.
RUN command -v krb5-config && command -v gcc \
 || { apt-get update && apt-get install --yes --no-install-recommends gcc libc6-dev libkrb5-dev; }
COPY pyproject.toml constraints.txt README.md LICENSE /source/
COPY src /source/src
# To use a mirror or a local folder of wheels, pass pip's configuration: --secret id=pip,src=pip.conf
RUN --mount=type=secret,id=pip,target=/etc/pip.conf \
    python3 -m venv /opt/outroute \
 && /opt/outroute/bin/pip install --no-cache-dir --constraint /source/constraints.txt "/source[kerberos,ntlm,operator,relay]" \
 && /opt/outroute/bin/pip uninstall --yes pip

FROM ${BASE_IMAGE}
RUN ldconfig -p | grep -q libgssapi_krb5 \
 || { apt-get update && apt-get install --yes --no-install-recommends libgssapi-krb5-2 && rm -r /var/lib/apt/lists; }
COPY --from=build /opt/outroute /opt/outroute
ENV PATH=/opt/outroute/bin:/usr/local/bin:/usr/bin:/bin
# A number, so that the kubelet can verify runAsNonRoot.
USER 65532:65532
ENTRYPOINT ["outroute"]
