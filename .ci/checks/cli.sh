# Runs the recipes of docs/cli.md as they stand there, against a real PostgreSQL and SQLite.
set -euo pipefail
source .ci/tools.sh

debian postgresql sqlite3 zstd
cargo build -q -p bloom-cli
PATH=$(realpath "${CARGO_TARGET_DIR:-target}/debug"):$PATH
recipes=$(sed -n '/^```sh$/,/^```$/{/^```/!p}' docs/cli.md)

postgres() {
    local command=("$(printf '%s\n' /usr/lib/postgresql/*/bin | tail -1)/$1" "${@:2}")
    if [ "$(id -u)" = 0 ]; then runuser -u postgres -- "${command[@]}"; else "${command[@]}"; fi
}

scratch=$(mktemp -d)
trap 'postgres pg_ctl -s -D "$scratch/pg/data" -m immediate stop; rm -rf "$scratch"' EXIT
cd "$scratch"
chmod 755 .
mkdir -m 777 pg
postgres initdb -D pg/data -U postgres -A trust --no-sync >/dev/null
postgres pg_ctl -s -D pg/data -l pg/log -o "-k $scratch/pg -c listen_addresses=" -t 300 start
export DATABASE_URL="host=$scratch/pg user=postgres"

table="CREATE TABLE users (id int, email text);
       INSERT INTO users VALUES (42, 'Ann@example.com'), (43, NULL), (44, '\"b,c\"@example.com');"
psql -Xq "$DATABASE_URL" -c "$table"
sqlite3 app.db "$table"
printf ' open sesame\n' | gzip >leaked.txt.gz
printf 'id;Email\r\n1;ANN@example.com\r\n' >customers.csv
printf 'email,name\nann@example.com,Ann\nbob@example.com,Bob\n' >leads.csv
printf 'https://example.com/\n' | zstd -q >urls-1.zst
printf 'a\nb\na\n' | tee access.log >monday.txt
printf 'b\nc\n' >tuesday.txt

bash -euc "$recipes" >printed <<<' open sesame'

set -x
grep -qx 'probably taken' printed
grep -qx 'leaked' printed
[ "$(cat new-leads.csv)" = $'email,name\nbob@example.com,Bob' ]
[ "$(bloom check emails.bloom -c -k ann@example.com -k '"b,c"@example.com')" = 2 ]
bloom check ids.bloom -q -k 042
bloom check urls.bloom -q -k https://example.com/
[ "$(cat unique.log new-on-tuesday.txt)" = $'a\nb\nc' ]
