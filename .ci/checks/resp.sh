# `bloom serve --dir` with Redis's own clients, Prometheus's checks, a hundred kills, and a failing disk.
set -euo pipefail
source .ci/tools.sh

debian redis-tools openssl strace
# The package is only unpacked, since installing it would start a Prometheus server.
if [ ! -x "$tools/prometheus/usr/bin/promtool" ]; then
    mkdir -p "$tools/prometheus"
    (cd "$tools/prometheus" && apt-get -qq download prometheus && dpkg -x prometheus_*.deb .)
fi
export PATH=$tools/prometheus/usr/bin:$PATH
source .ci/checks/clients.bash
test_in bloom-cli --test serve -- --ignored clients:: folder:: limits:: operations::
benches/races/run resp --quick >/dev/null
