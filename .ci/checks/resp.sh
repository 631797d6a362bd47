# `bloom serve --dir` with Redis's own clients, Prometheus's checks, a hundred kills, and a failing disk.
set -euo pipefail
source .ci/tools.sh

debian redis-tools openssl strace
conda_forge prometheus prometheus
export PATH=$tools/prometheus/bin:$PATH
source .ci/checks/clients.bash
test_in bloom-cli --test serve -- --ignored clients:: folder:: operations::
benches/races/run resp --quick >/dev/null
