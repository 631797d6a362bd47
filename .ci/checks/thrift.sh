# The Thrift service with clients from Apache's compiler, a hundred kills, and a failing disk.
set -euo pipefail
source .ci/tools.sh

debian thrift-compiler python3-thrift libthrift-java libslf4j-java libcommons-lang3-java \
    default-jdk-headless openssl strace
source .ci/checks/clients.bash
test_in bloom-cli --test serve -- --ignored apache:: lifecycle:: thrift::
benches/races/run thrift --quick >/dev/null
