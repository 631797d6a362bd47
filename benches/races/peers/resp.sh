debian redis-server
build --profile "$profile" -p bloom-cli
if [ "$profile" != dev ]; then
    conda_forge kvrocks kvrocks
    export KVROCKS=$tools/kvrocks/bin/kvrocks
fi
