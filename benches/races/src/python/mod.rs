//! The Python package beside other packages, and its columns beside the same batch in Rust.
//! Only the rows about threads use more than one.

use std::cell::RefCell;
use std::fmt::Display;
use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use bench_kit::{keys, seconds};
use bloom_core::{BloomFilter, Key};
use bloom_xxhash::Xxh3;

use crate::{Race, Row};

const RATE: f64 = 0.01;
const ROUNDS: usize = 7;

/// Each peer's name in the worker and in the table. The last two use Python's own hash, which
/// changes with each process, so their filters cannot be saved.
const PEERS: [(&str, &str); 3] = [
    ("abloom", "`abloom`, stable hash"),
    ("abloom-unsaved", "`abloom`, cannot be saved"),
    ("rbloom", "`rbloom`, cannot be saved"),
];

pub(crate) fn run(race: &mut Race) -> Result<()> {
    let count = race.size(200_000, 2_000);
    let folder = race.scratch()?;
    let worker = RefCell::new(Worker::start(folder.path())?);

    let mut words = keys::words().to_vec();
    keys::shuffle(&mut words, 1);
    // End to end, as the texts of an Arrow column lie.
    let sample = Sample::new(&words, count);
    let (added, asked) = (sample.added.join("\n"), sample.asked.join("\n"));
    let words = Sample {
        added: added.lines().collect(),
        asked: asked.lines().collect(),
    };
    words.race(race, &worker, "words", folder.path())?;

    let many = race.size(4_000_000, 2_000);
    let integers: Vec<_> = keys::integers(2 * many, 1)
        .into_iter()
        .map(u64::cast_signed)
        .collect();
    Sample::new(&integers, count).race(race, &worker, "integers", folder.path())?;
    Sample::new(&integers, many).race_large(race, &worker, "integers", folder.path())?;

    let urls = keys::urls(many, 1);
    let urls: Vec<_> = urls.iter().map(String::as_str).collect();
    Sample::new(&urls, many / 2).race_large(race, &worker, "URLs", folder.path())
}

fn row<'a>(title: String) -> Row<'a> {
    Row::new(title, "ns a key").rounds(ROUNDS)
}

/// Keys to add, and as many to ask for, half of which were added.
struct Sample<K> {
    added: Vec<K>,
    asked: Vec<K>,
}

impl<K: Key + Copy + Display> Sample<K> {
    fn new(keys: &[K], count: usize) -> Self {
        let mut asked = keys[count / 2..][..count].to_vec();
        keys::shuffle(&mut asked, 2);
        let added = keys[..count].to_vec();
        Self { added, asked }
    }

    fn race(
        &self,
        race: &mut Race,
        worker: &RefCell<Worker>,
        kind: &str,
        folder: &Path,
    ) -> Result<()> {
        self.write(folder, kind)?;
        let python = |library, task, container| self.turn(worker, [library, task, kind, container]);

        // No peer has a batch lookup, so theirs is a comprehension.
        for (task, their_task) in [
            ("add", "add"),
            ("in", "in"),
            ("update", "update"),
            ("contains_many", "in"),
        ] {
            let mut row = row(format!("Python `{task}`, a list of {kind}"))
                .headline(kind == "words")
                .ours("`bloomcore`", python("bloomcore", task, "list"));
            for (library, name) in PEERS {
                row = row.peer(name, python(library, their_task, "list"));
            }
            race.time(row)?;
        }

        for task in ["update", "contains_many"] {
            let mut row = row(format!("Python `{task}`, a column of {kind}"))
                .headline(task == "contains_many");
            for (container, name) in [
                ("arrow", "PyArrow"),
                ("polars", "Polars"),
                ("numpy", "NumPy"),
            ] {
                row = row.ours(name, python("bloomcore", task, container));
            }
            // A turn follows a wait for the worker, and the first runs after that are slow.
            race.time(row.peer("our Rust batch", || {
                let costs = (0..10).map(|_| self.cost(self.in_rust(task)?));
                costs
                    .reduce(|best, cost| Ok(best?.min(cost?)))
                    .expect("there are runs")
            }))?;
        }
        if kind == "words" {
            for (task, container) in [("in", "list"), ("update", "list"), ("update", "arrow")] {
                let title = format!("Python `{task}`, {container} of words, the canonical rule");
                let row = row(title).ours("with it", python("bloomcore", task, container));
                race.time(row.peer("without it", python("bloomcore-no-rule", task, container)))?;
            }
        }
        Ok(())
    }

    /// All cores beside one, and a frame of two columns beside one column.
    fn race_large(
        &self,
        race: &mut Race,
        worker: &RefCell<Worker>,
        kind: &str,
        folder: &Path,
    ) -> Result<()> {
        let name = format!("many-{kind}");
        self.write(folder, &name)?;
        let python =
            |library, task, container| self.turn(worker, [library, task, &name, container]);
        for task in ["update", "add_many", "contains_many"] {
            let is_headline = kind == "URLs" && task != "add_many";
            race.time(
                row(format!("Python `{task}`, a large column of {kind}"))
                    .headline(is_headline)
                    .ours("all cores", python("bloomcore-threads", task, "arrow"))
                    .peer("one thread", python("bloomcore", task, "arrow")),
            )?;
            race.time(
                row(format!("Python `{task}`, two large columns of {kind}"))
                    .headline(is_headline && task == "contains_many")
                    .ours("two columns", python("bloomcore", task, "pairs"))
                    .peer("one column", python("bloomcore", task, "arrow")),
            )?;
        }
        Ok(())
    }

    /// Puts the keys where the worker looks for those of this name.
    fn write(&self, folder: &Path, name: &str) -> Result<()> {
        for (role, keys) in [("added", &self.added), ("asked", &self.asked)] {
            let lines: String = keys.iter().map(|key| format!("{key}\n")).collect();
            fs::write(folder.join(format!("{name}-{role}")), lines)?;
        }
        Ok(())
    }

    fn turn<'a>(
        &'a self,
        worker: &'a RefCell<Worker>,
        request: [&str; 4],
    ) -> impl FnMut() -> Result<f64> + use<'a, K> {
        let request = request.join(" ");
        move || self.cost(worker.borrow_mut().take_turn(&request)?)
    }

    /// Does as the worker does, untimed first run included.
    fn in_rust(&self, task: &str) -> Result<(f64, usize)> {
        let mut filter = BloomFilter::new(self.added.len() as u64, RATE, Xxh3::default())?;
        let mut answers = vec![false; self.asked.len()];
        filter.insert_many(&self.added);
        let (time, ()) = if task == "update" {
            filter.clear();
            let timed = seconds(|| filter.insert_many(&self.added));
            filter.contains_many(&self.asked, &mut answers);
            timed
        } else {
            filter.contains_many(&self.asked, &mut answers);
            seconds(|| filter.contains_many(&self.asked, &mut answers))
        };
        Ok((time, answers.iter().filter(|&&found| found).count()))
    }

    /// The nanoseconds a key, if about as many keys were found as should be.
    fn cost(&self, (time, found): (f64, usize)) -> Result<f64> {
        let present = self.asked.len() / 2;
        let expected = present..present + present / 20;
        ensure!(
            expected.contains(&found),
            "found {found} keys, not {expected:?}"
        );
        Ok(time * 1e9 / self.asked.len() as f64)
    }
}

/// The interpreter that runs `worker.py`.
struct Worker {
    process: Child,
    replies: BufReader<ChildStdout>,
}

impl Worker {
    fn start(folder: &Path) -> Result<Self> {
        let python = env::var_os("BLOOM_PYTHON").context("use benches/races/run python")?;
        let mut process = Command::new(python)
            .args(["-c", include_str!("worker.py")])
            .arg(folder)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()?;
        let replies = BufReader::new(process.stdout.take().context("no pipe from the worker")?);
        Ok(Self { process, replies })
    }

    fn take_turn(&mut self, request: &str) -> Result<(f64, usize)> {
        let requests = self
            .process
            .stdin
            .as_mut()
            .context("no pipe to the worker")?;
        writeln!(requests, "{request}")?;
        let mut reply = String::new();
        self.replies.read_line(&mut reply)?;
        let (time, found) = reply.trim().split_once(' ').context("the worker failed")?;
        Ok((time.parse()?, found.parse()?))
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        // Waiting closes the worker's input, which ends it.
        let _ = self.process.wait();
    }
}
