python3 -c 'import ensurepip' 2>/dev/null || debian python3-venv
export DOLMA_PYTHON=$tools/dolma/bin/python
[ -x "$DOLMA_PYTHON" ] || python3 -m venv "$tools/dolma"
# Only its native module is timed, and that needs none of the package's dependencies.
"$DOLMA_PYTHON" -m pip install -q --disable-pip-version-check --no-deps dolma==1.2.1
build --profile "$profile" -p bloom-cli
