debian golang-github-dcso-bloom-cli jq
cargo install --quiet --root "$tools/cli-peers" huniq@2.7.0 poppy-filters@0.2.1
build --profile "$profile" -p bloom-cli
export DCSO_BLOOM=/usr/bin/bloom HUNIQ=$tools/cli-peers/bin/huniq POPPY=$tools/cli-peers/bin/poppy
