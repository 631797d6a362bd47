debian g++
conda_forge boost libboost-headers
export BOOST_INCLUDE_DIR=$tools/boost/include
# Our large filters ask for huge pages by themselves. This has glibc ask for the peers' too.
environment[filters]=GLIBC_TUNABLES=glibc.malloc.hugetlb=1
