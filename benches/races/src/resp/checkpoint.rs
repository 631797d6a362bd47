//! How long calls take while a large filter is saved.

use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use bench_kit::{figure, seconds};
use redis::cmd;

use super::server::Server;
use super::{OURS, RATE};
use crate::{Race, Row};

/// About 1 GB at 1%.
const CAPACITY: u64 = 800_000_000;

pub(super) fn run(race: &mut Race, server: &Server) -> Result<()> {
    let (capacity, quiet_time) = race.size(
        (CAPACITY, Duration::from_secs(1)),
        (1_000_000, Duration::from_millis(10)),
    );
    for command in ["BF.MEXISTS", "BF.MADD"] {
        let title = format!("`{command}`, 99.9%, in a 1 GB checkpoint");
        if !race.wants(&title) {
            continue;
        }
        let mut operator = server.connect()?;
        // These keys bring in all the filter's pages.
        let mut fill = cmd("BF.INSERT");
        fill.arg((
            "saved",
            "CAPACITY",
            capacity,
            "ERROR",
            RATE,
            "NONSCALING",
            "ITEMS",
        ));
        fill.arg(Vec::from_iter(0..capacity / 1000))
            .exec(&mut operator)?;

        let save = || {
            // A filter that has not changed is not saved.
            redis::pipe()
                .rename("saved", "moved")
                .rename("moved", "saved")
                .exec(&mut operator)?;
            latency(server, command, || Ok(cmd("SAVE").exec(&mut operator)?))
        };
        let rest = || {
            latency(server, command, || {
                thread::sleep(quiet_time);
                Ok(())
            })
        };
        let row = Row::new(title, "ms").rounds(2).headline(true);
        race.time(row.ours(OURS, save).peer("no checkpoint", rest))?;
    }
    Ok(())
}

/// The 99.9th percentile, in milliseconds, of one client's calls of ten new items during `work`.
fn latency(
    server: &Server,
    command: &str,
    work: impl FnOnce() -> Result<()> + Send,
) -> Result<(f64, String)> {
    let (mut client, started, mut times) = (server.connect()?, Instant::now(), Vec::new());
    thread::scope(|scope| {
        let worker = scope.spawn(work);
        while times.is_empty() || !worker.is_finished() {
            let items =
                Vec::from_iter((0..10).map(|item| format!("{started:?} {} {item}", times.len())));
            let (time, answers) = seconds(|| {
                cmd(command)
                    .arg(("saved", items))
                    .query::<Vec<bool>>(&mut client)
            });
            ensure!(answers?.len() == 10, "an answer is missing");
            times.push(time * 1e3);
        }
        worker.join().expect("the work does not panic")
    })?;
    times.sort_by(f64::total_cmp);
    let (longest, elapsed) = (
        figure(times[times.len() - 1]),
        figure(started.elapsed().as_secs_f64()),
    );
    Ok((
        times[times.len() * 999 / 1000],
        format!(
            "{} calls in {elapsed} s, the longest {longest} ms",
            times.len()
        ),
    ))
}
