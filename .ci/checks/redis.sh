# The filter in Redis, against real servers on loopback.
set -euo pipefail
source .ci/tools.sh

debian redis-server
cargo test -p bloom-redis -- --ignored
cargo test -p bloom-cli --test cli --test serve -- --ignored redis::
