# Sourced by the checks that write a report.

debian libxml2-utils

# says FILE PATTERN
says() { grep -q -- "$2" "$1" || { echo "$1 does not say: $2" >&2; exit 1; }; }

# check_page FOLDER: it has every chart that it shows, and no figure came out as a non-number.
check_page() {
    grep -o 'report/[a-z-]*\.svg' "$1/report.md" | (cd "$1" && xargs xmllint --noout)
    if grep -rwE 'NaN|inf' "$1"; then exit 1; fi
}
