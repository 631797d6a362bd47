#!/usr/bin/env bash
# Installs the peers (on Debian or Ubuntu), runs the race and writes docs/speed-cli.md.
# For a short run: benches/races/cli/run.sh --lines 1000000 --rounds 1
set -euo pipefail
cd "$(dirname "$0")/../../.."
source .ci/tools.sh

debian golang-github-dcso-bloom-cli
cargo install --quiet --root "$tools/cli-peers" huniq@2.7.0 poppy-filters@0.2.1
cargo build --release -p bloom-cli -p race-cli

"${CARGO_TARGET_DIR:-target}/release/race-cli" \
    --dcso /usr/bin/bloom \
    --huniq "$tools/cli-peers/bin/huniq" \
    --poppy "$tools/cli-peers/bin/poppy" "$@"
