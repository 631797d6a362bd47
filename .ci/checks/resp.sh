# `bloom serve --dir` with Redis's own clients, a hundred kills, and a failing disk.
set -euo pipefail
source .ci/tools.sh

debian redis-tools openssl strace
source .ci/checks/clients.bash
test_in bloom-cli --test serve -- --ignored clients:: folder::
benches/races/run resp --quick >/dev/null
