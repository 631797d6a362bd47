# Runs the recipes of docs/cli.md as they stand there, against a real PostgreSQL and SQLite.
set -euo pipefail
source .ci/tools.sh

debian postgresql sqlite3 xz-utils zstd
build -p bloom-cli
PATH=$programs:$PATH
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
sha1() { printf '%s' "$1" | sha1sum | cut -c1-40 | tr a-f A-F; }
printf '%s:17\r\n' "$(sha1 ' open sesame')" "$(sha1 hunter2)" | xz >pwned.txt.xz
printf '# The list of 1 May\n0.0.0.0  ads.example alias.example # banners\n0.0.0.0\tspy.example#x\n' >hosts
printf '{"meta":{"host":"%s"}}\n' ads.example The news.example 'spy\u002eexample' >events.jsonl
printf 'id;Email;Name\r\n1;ANN@example.com;"Lee, Ann"\r\n' >customers.csv
printf 'name,email\n"Lee, Ann",ann@example.com\nBob,ann@example.com\n' >leads.csv
printf 'https://example.com/\n' | zstd -q >urls-1.zst
printf 'a\nb\na\n' | tee access.log >monday.txt
printf 'b\nc\n' >tuesday.txt

bash -euc "$recipes" >printed <<<' open sesame'

set -x
grep -qx 'probably taken' printed
grep -qx 'leaked' printed
[ "$(cat new-leads.csv)" = $'name,email\nBob,ann@example.com' ]
[ "$(cat allowed.jsonl)" = "$(sed -n 2,3p events.jsonl)" ]
[ "$(bloom check pwned.bloom -c -k "$(sha1 hunter2)" -k "$(sha1 'open sesame')")" = 1 ]
[ "$(bloom check emails.bloom -c -k ann@example.com -k '"b,c"@example.com')" = 2 ]
[ "$(bloom check blocked.bloom -k alias.example -k banners -k 0.0.0.0)" = alias.example ]
bloom check ids.bloom -q -k 042
bloom check urls.bloom -q -k https://example.com/
[ "$(cat unique.log repeats.log new-on-tuesday.txt)" = $'a\nb\na\nc' ]
