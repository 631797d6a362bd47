//! What one lookup costs a new process, from its start to its exit.

use bench_kit::{Table, bytes, figure, rounds, seconds};

use crate::{ROUNDS, Subject, child};

pub(crate) fn table(plain: &Subject, scalable: &Subject) -> Table {
    let tasks = [
        ("nothing", plain, "Does nothing".into()),
        ("map", plain, format!("Maps: {}", plain.label)),
        ("map", scalable, format!("Maps: {}", scalable.label)),
        ("load", plain, format!("Loads: {}", plain.label)),
    ];
    let mut peaks = [None; 4];
    let times = rounds(ROUNDS, tasks.len(), |index| {
        let (task, subject, _) = &tasks[index];
        let (time, report) = seconds(|| child::run(task, &subject.path));
        peaks[index] = peaks[index].max(report.peak_bytes);
        time
    });

    let mut table = Table::new([
        "A new process, for one lookup",
        "Start to exit, ms",
        "Peak resident memory",
    ]);
    for (((_, _, label), times), peak) in tasks.into_iter().zip(times).zip(peaks) {
        table.row([
            label,
            figure(times.median() * 1e3),
            peak.map_or("unknown".into(), bytes),
        ]);
    }
    table
}
