debian tinyproxy-bin haproxy cntlm
# A proxy that wants NTLM or Kerberos, and what the extra `kerberos` is compiled with.
debian krb5-kdc krb5-admin-server krb5-user winbind samba libkrb5-dev gcc libc6-dev
