# Sourced by install.sh: the manual's recipes that need a server. Only their addresses are changed.

debian redis-server thrift-compiler

mkdir "$scratch/servers"
cd "$scratch/servers"
trap 'kill $(jobs -p) 2>/dev/null || true; wait; rm -rf "$scratch"' EXIT

free_port() {
    /usr/bin/python3 -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])'
}

# start LOG READY COMMAND...: runs a server, and waits until its log matches READY.
start() {
    : >"$1"
    "${@:3}" >>"$1" 2>&1 &
    until grep -q "$2" "$1"; do
        kill -0 $! 2>/dev/null || { cat "$1" >&2; return 1; }
        sleep 0.1
    done
}

# In a recipe, `bloom serve` takes a free port and goes to the background. Later commands get that port.
bloom() {
    if [ "$1" = serve ]; then
        start serve.log 'listening on' env bloom "$@" --listen 127.0.0.1:0
        port=$(sed -n 's/.*listening on .*://p' serve.log)
    else
        command bloom "${@//:6379/:$port}"
    fi
}

port=$(free_port)
start redis.log 'Ready to accept' redis-server --bind 127.0.0.1 --port "$port" --save ''
printf 'bob\n' >users.txt
recipe=$(blocks sh docs/redis.md)
eval "${recipe//:6379/:$port}" >printed
grep -qx alice printed
[ "$(bloom check backup.bloom -c -k alice -k bob)" = 2 ]

# The manual's clients are run by resp.sh and thrift.sh.
ln -s "$clone/crates" .
printf 'mallory\n' >list.txt
recipe=$(blocks sh docs/service.md)
eval "$recipe"
[ -d filters/.bloom-store ]
[ "$(bloom check backup/list.bloom -k mallory)" = mallory ]
[ -f seen.bloom.wal ]
[ -f bloom/BloomFilterService.py ]
