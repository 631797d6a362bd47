# Runs the manual's recipes for the command, and the last release's, against a real PostgreSQL and SQLite.
set -euo pipefail
source .ci/tools.sh

debian postgresql sqlite3 xz-utils zstd
build -p bloom-cli
PATH=$programs:$PATH
recipes() { sed -n '/^```sh$/,/^```$/{/^```/!p}' "$1"; }
current=$(recipes docs/cli.md)
corpus=$(recipes docs/corpus.md)
released=$(cat crates/bloom-cli/tests/golden/release-2/recipes.sh)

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
mkdir inputs
cd inputs
sqlite3 app.db "$table"
sha1() { printf '%s' "$1" | sha1sum | cut -c1-40 | tr a-f A-F; }
printf '%s:17\r\n' "$(sha1 ' open sesame')" "$(sha1 hunter2)" | xz >pwned.txt.xz
printf '# The list of 1 May\n0.0.0.0  ads.example alias.example # banners\n0.0.0.0\tspy.example#x\n' >hosts
printf '{"meta":{"host":"%s"}}\n' ads.example The news.example 'spy\u002eexample' >events.jsonl
printf 'id;Email;Name\r\n1;ANN@example.com;"Lee, Ann"\r\n' >customers.csv
printf 'name,email\n"Lee, Ann",ann@example.com\nBob,ann@example.com\n' >leads.csv
printf 'https://example.com/\n' | zstd -q >urls-1.zst
printf 'a\nb\na\n' | tee access.log >monday.txt
printf 'b\nc\n' | tee today.txt >tuesday.txt
mkdir in
echo "Is it $(seq -s ' ' 100 115)?" >questions.txt
texts() { printf '{"text":"%s"}\n' "$@"; }
counting=$(seq -s ' ' 40) quiz="A quiz: $(cat questions.txt)"
texts "$counting" "$quiz" | gzip >in/1.jsonl.gz
texts "$counting" "$counting and so on" | gzip >in/2.jsonl.gz

# Runs recipes in a copy of the inputs, and stays there.
follow() {
    cp -r "$scratch/inputs" "$scratch/$1"
    cd "$scratch/$1"
    bash -euc "${!1}" >printed <<<' open sesame'
}

expect_what_both_manuals_promise() {
    grep -qx 'probably taken' printed
    grep -qx 'leaked' printed
    [ "$(cat new-leads.csv)" = $'name,email\nBob,ann@example.com' ]
    [ "$(bloom check pwned.bloom -c -k "$(sha1 hunter2)" -k "$(sha1 'open sesame')")" = 1 ]
    [ "$(bloom check emails.bloom -c -k ann@example.com -k '"b,c"@example.com')" = 2 ]
    bloom check urls.bloom -q -k https://example.com/
    [ "$(cat unique.log repeats.log)" = $'a\nb\na' ]
}

set -x
follow released
expect_what_both_manuals_promise
[ "$(cat allowed.jsonl)" = "$(sed -n 2,3p events.jsonl)" ]
[ "$(bloom check blocked.bloom -k alias.example -k banners -k 0.0.0.0)" = alias.example ]
bloom check ids.bloom -q -k 042
[ "$(cat new-on-tuesday.txt)" = c ]

follow current
expect_what_both_manuals_promise
[ "$(gzip -dc new-today.txt.gz)" = $'b\nc' ]
[ "$(gzip -dc unique/in/*)" = "$(texts "$counting" "$quiz" "$counting and so on")" ]

follow corpus
[ "$(gzip -dc out/in/*)" = "$(texts "$counting" "$quiz")" ]
[ "$(gzip -dc clean/out/in/*)" = "$(texts "$counting")" ]
