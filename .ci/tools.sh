# Sourced by the checks: installs what is missing, and builds nothing twice.

tools=${BLOOM_CI_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/bloom-ci}

# debian PACKAGE...
debian() {
    local package sudo=
    [ "$(id -u)" = 0 ] || sudo=sudo
    for package; do
        if ! dpkg-query -W -f '${Status}' "$package" 2>/dev/null | grep -q 'ok installed'; then
            $sudo apt-get -qq -o DPkg::Lock::Timeout=300 update
            $sudo env DEBIAN_FRONTEND=noninteractive \
                apt-get -qq -o DPkg::Lock::Timeout=300 install -y --no-install-recommends "$@"
            return
        fi
    done
}

# conda_forge NAME PACKAGE...: installs into "$tools/NAME".
conda_forge() {
    local prefix=$tools/$1
    shift
    if [ "$(cat "$prefix/.packages" 2>/dev/null)" != "$*" ]; then
        micromamba create -q -y -p "$prefix" -c conda-forge "$@"
        echo "$*" >"$prefix/.packages"
    fi
}

# Cargo builds a crate again for each set of features, and `-p` changes the set. So a whole run
# builds the workspace once, with every feature, and the functions below use that build. A check
# that runs alone builds only the packages that it names.
programs=$(realpath -m "${CARGO_TARGET_DIR:-target}/debug")

# build CARGO-ARGUMENT...: makes sure that these programs or examples are in "$programs".
build() {
    [ -n "${BLOOM_CI_WHOLE:-}" ] || cargo build -q "$@"
}

# test_in 'PACKAGE...' CARGO-ARGUMENT...: runs tests of these packages.
test_in() {
    local package scope=()
    for package in $1; do
        cargo pkgid -q "$package" >/dev/null
        scope+=(-p "$package")
    done
    if [ -n "${BLOOM_CI_WHOLE:-}" ]; then
        # Cargo starts each test program through this, and tells it the program's package.
        local runner="['sh', '-c', 'case \" $1 \" in *\" \$CARGO_PKG_NAME \"*) exec \"\$@\"; esac', 'sh']"
        scope=(--workspace --config "target.'cfg(all())'.runner = $runner")
    fi
    cargo test -q "${scope[@]}" --all-features "${@:2}"
}
