# The Python package: three ways to install it, its tests and manual, its types, and its race.
set -euo pipefail
source .ci/tools.sh

command -v git >/dev/null || debian git
python3 -c 'import ensurepip' 2>/dev/null || debian python3-venv
debian redis-server

build -p bloom-cli
export BLOOM=$programs/bloom
checkout=$PWD
package=$checkout/crates/bloom-python
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

announce() { echo "-- $* (at $SECONDS s)"; }

[ -x "$tools/python/bin/python" ] || python3 -m venv "$tools/python"
PATH=$tools/python/bin:$PATH
export PIP_QUIET=1 PIP_DISABLE_PIP_VERSION_CHECK=1 PIP_NO_COMPILE=1
pip install --upgrade 'pip>=25.1'
pip install --group "$package/pyproject.toml:dev"

# A repository of one commit that holds the files as they are now.
clone=$scratch/bloom
git init -q -b main "$clone"
git ls-files -z --cached --others --exclude-standard | tar -c --null --ignore-failed-read -T - | tar -xmC "$clone"
git -C "$clone" add -A
git -C "$clone" -c user.name=check -c user.email=check@localhost commit -qm 'The files under test'

try_installing() {
    pip uninstall -y bloomcore 2>/dev/null
    pip install --no-cache-dir "$1"
    python -c 'import bloomcore, doctest; assert doctest.testmod(bloomcore)[:2] == (0, 3)'
}

(
    # The builds share a folder, so the later ones compile little. It is not the checkout's own,
    # where Cargo would take a copy's builds for the checkout's.
    export CARGO_TARGET_DIR=$(realpath -m "${CARGO_TARGET_DIR:-target}/python-check")
    export CARGO_PROFILE_DEV_OPT_LEVEL=0 CARGO_PROFILE_DEV_DEBUG=0 MATURIN_PEP517_ARGS='--profile dev'
    cd "$scratch"

    announce 'from a git URL'
    try_installing "git+file://$clone#subdirectory=crates/bloom-python"

    announce 'from an sdist'
    maturin sdist -m "$clone/crates/bloom-python/Cargo.toml" -o dist 2>&1 | tail -n 1
    try_installing dist/*.tar.gz

    announce 'from a wheel'
    pip wheel --no-deps -w dist "$clone/crates/bloom-python"
    try_installing dist/*.whl

    # The workspace's own run sees only the code for the stable ABI.
    announce 'clippy'
    cd "$clone"
    PYO3_PYTHON=$tools/python/bin/python cargo clippy -q -p bloom-python --no-default-features --no-deps -- -D warnings
)

announce 'tests and types'
cd "$package"
pytest -q -p no:cacheprovider
for command in check 'format --check'; do
    ruff $command --no-cache --config pyproject.toml . "$checkout/benches/races/src"
done
mypy --cache-dir "$scratch/mypy"
(cd "$scratch" && python -m mypy.stubtest bloomcore._native)

announce 'the race'
cd "$checkout"
pip install abloom rbloom
build -p races --features python
BLOOM_PYTHON=$tools/python/bin/python "$programs/races" python --quick >/dev/null
announce done
