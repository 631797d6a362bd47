# The filter in Redis, against real servers on loopback.
# BLOOM_REDIS_SERVER=valkey-server selects another program.
set -euo pipefail
source .ci/tools.sh

debian redis-server
# These tests mostly wait for servers, so more of them can run at once than there are cores.
test_in bloom-redis --tests -- --ignored --test-threads 4
test_in bloom-cli --test cli --test serve -- --ignored redis:: released::
benches/races/run redis --quick
