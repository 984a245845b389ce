debian curl git libpacparser1 openjdk-17-jdk-headless ruby wget
conda curl-7.85 curl=7.85.0
conda curl-8 curl=8.23.0
conda node nodejs=26.10.0
conda go go-nocgo=1.26.3
conda add-on-clients grpcurl=1.9.3 uv=0.12.21 powershell=7.6.6
