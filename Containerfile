# The operator and the relay sidecar, in one image. The base needs Python 3.11 or later, with venv.
ARG BASE_IMAGE=docker.io/library/python:3.13-slim

FROM ${BASE_IMAGE} AS build
COPY pyproject.toml constraints.txt README.md LICENSE /source/
COPY src /source/src
# To use a mirror or a local folder of wheels, pass pip's configuration: --secret id=pip,src=pip.conf
RUN --mount=type=secret,id=pip,target=/etc/pip.conf \
    python3 -m venv /opt/outroute \
 && /opt/outroute/bin/pip install --no-cache-dir --constraint /source/constraints.txt "/source[operator,relay]" \
 && /opt/outroute/bin/pip uninstall --yes pip

FROM ${BASE_IMAGE}
COPY --from=build /opt/outroute /opt/outroute
ENV PATH=/opt/outroute/bin:/usr/local/bin:/usr/bin:/bin
# A number, so that the kubelet can verify runAsNonRoot.
USER 65532:65532
ENTRYPOINT ["outroute"]
