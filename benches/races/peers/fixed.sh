# Our large filters ask for huge pages by themselves. This has glibc ask for the peers' too.
environment[fixed]=GLIBC_TUNABLES=glibc.malloc.hugetlb=1
