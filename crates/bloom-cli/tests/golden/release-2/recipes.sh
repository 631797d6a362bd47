printf '%s\n' alice bob carol > users.txt
bloom build users.bloom users.txt --capacity 1M --rate 0.1% --ignore-case
bloom add users.bloom -k dave
bloom check users.bloom -q -k DAVE && echo 'probably taken'
bloom plan --capacity 500M --rate 1e-6
bloom build growing.bloom users.txt --grow
bloom info growing.bloom --json
awk '{ sub(/#.*/, ""); for (i = 2; i <= NF; i++) print $i }' hosts | bloom build blocked.bloom --rate 1e-6
bloom check blocked.bloom events.jsonl --json-field meta.host -v > allowed.jsonl
bloom build customers.bloom customers.csv --column name --column email --ignore-case
bloom check customers.bloom leads.csv --column name --column email --header -v > new-leads.csv
bloom build pwned.bloom pwned.txt.xz --field 1 --delimiter : --ignore-case --static --rate 1e-6 --memory 2GB
IFS= read -rs password
printf '%s' "$password" | sha1sum | bloom check pwned.bloom --field 1 --delimiter space -q
case $? in
    0) echo 'leaked' ;;
    1) echo 'not on the list' ;;
    *) echo 'could not check' ;;
esac
set -o pipefail
psql -X "$DATABASE_URL" -c 'COPY (SELECT email FROM users) TO STDOUT (FORMAT csv, HEADER)' |
    bloom build emails.new --column email --ignore-case --force &&
    mv emails.new emails.bloom
sqlite3 -readonly -csv -header app.db 'SELECT id FROM users' |
    bloom build ids.new --column id --integers --force &&
    mv ids.new ids.bloom
bloom build template.bloom /dev/null --capacity 100M --rate 0.1%
bloom build "shard-$(hostname).bloom" --like template.bloom urls-*.zst
bloom merge urls.bloom shard-*.bloom
bloom dedup access.log > unique.log
bloom dedup access.log --exact --repeats > repeats.log
bloom dedup monday.txt --state seen.bloom --output new-on-monday.txt
bloom dedup tuesday.txt --state seen.bloom --output new-on-tuesday.txt
