debian golang-github-vmware-govmomi-dev
conda go go-nocgo=1.26.3
