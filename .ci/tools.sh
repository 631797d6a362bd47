# Sourced by the checks: installs what is missing, and nothing else.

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
