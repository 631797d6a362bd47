//! The generated page.

use bench_kit::{Machine, Samples, Table, bytes, figure, thousands};

use crate::measure::Run;
use crate::tasks::{Task, Tool, Tools};

pub(crate) fn render(
    results: &[(Task<'_>, Vec<(Samples, Run)>)],
    tools: &Tools,
    rounds: u8,
) -> String {
    let mut summary = Table::new([
        "Task",
        "`bloom`, ms",
        "Fastest peer",
        "Its time, ms",
        "Ratio",
    ]);
    let mut sections = String::new();
    for (task, timings) in results {
        let medians = task
            .entries
            .iter()
            .zip(timings)
            .map(|(entry, (times, _))| (entry.tool.name, times.median()));
        let peers = medians.filter(|&(name, _)| name != tools.ours.name);
        if let Some((peer, theirs)) = peers.min_by(|a, b| a.1.total_cmp(&b.1)) {
            let ours = timings[0].0.median();
            let ratio = figure(theirs / ours);
            summary.row([
                task.title.clone(),
                millis(ours),
                format!("`{peer}`"),
                millis(theirs),
                ratio,
            ]);
        }
        sections += &section(task, timings);
    }

    let version = |tool: &Tool| {
        format!("`{}` {}", tool.name, tool.version)
            .trim_end()
            .to_owned()
    };
    let versions = [&tools.poppy, &tools.dcso, &tools.huniq, &tools.sort]
        .map(version)
        .join(", ");
    let machine = Machine::detect();
    format!(
        "# Speed of the `bloom` command

Written by `benches/races/cli/run.sh` on {machine}.

{summary}
The ratio is the fastest peer's time over that of the first command in the task's table.

{sections}## Method

- Lines are 40 hexadecimal digits. Inputs and filters are in the page cache, and output goes to a file.
- Times are medians from process start to exit, over {rounds} interleaved round(s), and more for one key.
  CPU time and peak memory are those of the last round. No command shows less memory than the
  benchmark itself uses, a few MiB.
- A run counts only if it prints the expected number of lines. In a check, lines past the true hits are
  false positives.
- The peers are {versions}, under `LC_ALL=C`. `dcso-bloom` is DCSO's `bloom` from Debian; `poppy` is the
  crate `poppy-filters`, at the version in `run.sh`. `poppy` also runs at its speed setting, and builds from
  one file for each core, since that is how it uses threads.
- The peers do other work than `bloom` does. They neither checksum nor sync their filters. `sort` sorts,
  and is exact; `huniq` keeps a 64-bit hash of each line; `bloom dedup` drops a new line with a chance of
  at most 1e-9.
"
    )
}

fn section(task: &Task<'_>, timings: &[(Samples, Run)]) -> String {
    let builds = task.entries[0].writes.is_some();
    let result = if builds {
        "Filter size"
    } else {
        "Lines printed"
    };
    let mut table = Table::new([
        "Command",
        "Time, ms",
        "Best, ms",
        "CPU, ms",
        "Peak memory",
        result,
    ]);
    for (entry, (times, run)) in task.entries.iter().zip(timings) {
        let stdin = entry
            .stdin
            .map(|name| format!("< {name}"))
            .unwrap_or_default();
        let words = [entry.tool.name, &entry.arguments, &stdin];
        let words: Vec<_> = words.into_iter().filter(|word| !word.is_empty()).collect();
        table.row([
            format!("`{}`", words.join(" ")),
            millis(times.median()),
            millis(times.best()),
            millis(run.cpu_seconds),
            bytes(run.peak_memory),
            if builds {
                bytes(run.filter_bytes)
            } else {
                thousands(run.printed_lines)
            },
        ]);
    }
    let setup = task
        .setup
        .as_ref()
        .map(|setup| format!("After `{} {}`:\n\n", setup.tool.name, setup.arguments));
    format!(
        "## {}\n\n{}{table}\n",
        task.title,
        setup.unwrap_or_default()
    )
}

fn millis(seconds: f64) -> String {
    figure(seconds * 1000.0)
}
