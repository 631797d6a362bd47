python3 -c 'import ensurepip' 2>/dev/null || debian python3-venv
export BLOOM_PYTHON=$tools/python/bin/python
[ -x "$BLOOM_PYTHON" ] || python3 -m venv "$tools/python"
"$BLOOM_PYTHON" -m pip install -q --disable-pip-version-check abloom numpy polars pyarrow rbloom
CARGO_TARGET_DIR=$(realpath -m "${CARGO_TARGET_DIR:-target}/python") MATURIN_PEP517_ARGS="--profile $profile" \
    "$BLOOM_PYTHON" -m pip install -q --disable-pip-version-check --force-reinstall crates/bloom-python
