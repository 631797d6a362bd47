# The races of the library run from end to end, with Boost, and every contestant answers correctly.
set -euo pipefail
source .ci/tools.sh

benches/races/run filters files --quick >/dev/null
