//! One large filter on three nodes, and what its figures mean for a far larger one.

use bench_kit::{Table, bytes, figure, seconds, thousands};
use bloom_core::{BloomFilter, Config};
use bloom_redis::RedisFilter;
use bloom_xxhash::Xxh3;
use redis_testbed::Cluster;

use crate::{Result, half_present, take};

const RATE: f64 = 0.01;
const BATCH: usize = 10_000;
const KEYS_PER_ROUND: usize = 100_000;
const PLANNED_CAPACITY: u64 = 100_000_000_000;
const PLANNED_NODE_BYTES: f64 = (16u64 << 30) as f64;

/// Seconds per key.
struct Cost {
    elapsed: f64,
    server_cpu: f64,
}

pub(crate) fn run(capacity: u64, rounds: usize) -> Result<String> {
    let cluster = Cluster::start();
    let count = rounds * KEYS_PER_ROUND;
    let uploaded = capacity - count as u64;
    let mut local = BloomFilter::new(capacity, RATE, Xxh3::default())?;
    let (build_time, ()) = seconds(|| local.extend(0..uploaded));

    let memory_before = sum(&cluster, "used_memory");
    let address = cluster.nodes[0].url("large&timeout=60").parse()?;
    let (upload_time, shared) = seconds(|| RedisFilter::upload(&address, &local));
    let shared = shared?;

    let (fresh, mut answers) = (take(&mut (uploaded..capacity), count), vec![false; count]);
    let insert = cost(&cluster, &fresh, &mut answers, |keys, was_new| {
        shared.insert_many_new(keys, was_new)
    })?;
    let queries = half_present(&mut (0..uploaded), count);
    let lookup = cost(&cluster, &queries, &mut answers, |keys, answers| {
        shared.contains_many(keys, answers)
    })?;
    let mut expected = vec![false; count];
    local.insert_many(&fresh);
    local.contains_many(&queries, &mut expected);
    assert!(answers == expected, "the cluster's answers differ");

    let (download_time, downloaded) = seconds(|| shared.download());
    let downloaded = downloaded?;
    assert!(downloaded == local, "the cluster's bits differ");

    let shape = shared.shape();
    drop(shared);
    let memory = sum(&cluster, "used_memory") - memory_before;
    let shard_counts = cluster.nodes.iter().map(|node| {
        let shards = node.keys().iter().filter(|key| key.contains('{')).count();
        shards.to_string()
    });
    let speed = |cost: &Cost| {
        let [elapsed, cpu] = [cost.elapsed, cost.server_cpu].map(|time| figure(time * 1e6));
        format!("{elapsed} µs a key, with {cpu} µs of server CPU")
    };
    let time = |seconds| format!("{} s", figure(seconds));
    let mut table = Table::new(["Measure", "Result"]);
    table
        .row(["Bits", &bytes(shape.byte_count())])
        .row(["Memory on the servers", &bytes(memory as u64)])
        .row([
            "Shards on each node",
            &shard_counts.collect::<Vec<_>>().join(", "),
        ])
        .row(["Local build", &time(build_time)])
        .row(["Upload", &time(upload_time)])
        .row(["Download", &time(download_time)])
        .row(["Insert", &speed(&insert)])
        .row(["Lookup", &speed(&lookup)])
        .row([
            "False-positive rate, from the downloaded bits",
            &format!("{:.3}%", 100.0 * downloaded.stats().estimated_rate),
        ]);

    let shard_memory = memory / f64::from(shape.region_count());
    Ok(format!(
        "### {} keys on three nodes\n\n\
         A filter at 1% is built locally with all but {} of its keys, and uploaded. The rest are \
         inserted in batches of {}, and as many are looked up. The answers and the download \
         equal those of the local filter with the same keys.\n\n{table}\n{}",
        thousands(capacity),
        thousands(count as u64),
        thousands(BATCH as u64),
        plan(shard_memory, &insert, &lookup)?,
    ))
}

fn cost(
    cluster: &Cluster,
    keys: &[u64],
    answers: &mut [bool],
    call: impl Fn(&[u64], &mut [bool]) -> std::result::Result<(), bloom_redis::Error>,
) -> Result<Cost> {
    let cpu = || sum(cluster, "used_cpu_user") + sum(cluster, "used_cpu_sys");
    let cpu_before = cpu();
    let mut batches = keys.chunks(BATCH).zip(answers.chunks_mut(BATCH));
    let (elapsed, outcome) = seconds(|| batches.try_for_each(|(keys, out)| call(keys, out)));
    outcome?;
    Ok(Cost {
        elapsed: elapsed / keys.len() as f64,
        server_cpu: (cpu() - cpu_before) / keys.len() as f64,
    })
}

fn sum(cluster: &Cluster, field: &str) -> f64 {
    let values = cluster
        .nodes
        .iter()
        .map(|node| node.info(field)?.parse::<f64>().ok());
    values.sum::<Option<f64>>().expect("INFO has the field")
}

fn plan(shard_memory: f64, insert: &Cost, lookup: &Cost) -> Result<String> {
    let mut table = Table::new([
        "Rate",
        "Shards",
        "Memory",
        "Primaries",
        "Million inserts a second",
        "Million lookups a second",
    ]);
    let measured_hashes = Config::new(PLANNED_CAPACITY, RATE).shape()?.hash_count();
    for (rate, name) in [(RATE, "1%"), (1e-4, "1e-4"), (1e-6, "1e-6")] {
        let shape = Config::new(PLANNED_CAPACITY, rate).shape()?;
        let shards = f64::from(shape.region_count());
        // Shards fall on nodes by chance, so allow for three standard deviations.
        let busiest = |nodes: f64| shards / nodes + 3.0 * (shards / nodes).sqrt();
        let fits = |&nodes: &f64| busiest(nodes) * shard_memory <= PLANNED_NODE_BYTES;
        let nodes = (1..1_000).map(f64::from).find(fits).ok_or("too large")?;
        let lines = f64::from(shape.hash_count()) / f64::from(measured_hashes);
        let millions = |cost: &Cost| shards / busiest(nodes) / (cost.server_cpu * lines) / 1e6;
        table.row([
            name.into(),
            thousands(shape.region_count().into()),
            bytes((shards * shard_memory) as u64),
            nodes.to_string(),
            figure(millions(insert)),
            figure(millions(lookup)),
        ]);
    }
    Ok(format!(
        "### Sizing for 100 billion keys\n\n\
         Worked out from the memory per shard and the server CPU per key above, not measured. Each \
         primary has a core and at most {} of shards, with the busiest three standard deviations \
         above the mean. The cost of a key is taken to grow with its number of bits. The speeds are \
         ceilings for many clients together, and inserts stay below theirs when a batch has few keys \
         for each shard. Each replica needs its primary's memory again, and so does a replacement \
         while it uploads.\n\n{table}",
        bytes(PLANNED_NODE_BYTES as u64),
    ))
}
