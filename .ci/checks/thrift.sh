# The service with clients from Apache's compiler, a hundred kills and a failing disk.
set -euo pipefail
source .ci/tools.sh

debian thrift-compiler python3-thrift libthrift-java libslf4j-java libcommons-lang3-java \
    default-jdk-headless strace
cargo test -q -p bloom-cli --test serve -- --ignored --skip redis::
