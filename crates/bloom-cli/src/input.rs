//! The arguments that say where keys come from.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, IsTerminal};
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use bloom_core::{Digest, Digester, HashStrategy, KeyRules};
use bloom_input::{Batch, Options, Reader, Spacing};
use same_file::Handle;

use crate::progress::Progress;

const STDIN: &str = "-";

#[derive(clap::Args)]
pub(crate) struct Input {
    /// Files with one key a line, also .gz, .zst or UTF-16; `-` is standard input, the default
    #[arg(value_name = "INPUT")]
    files: Vec<PathBuf>,

    /// Take the keys from this CSV column
    #[arg(long, value_name = "NAME")]
    column: Option<String>,
}

/// Keys on the command line, and inputs.
#[derive(clap::Args)]
pub(crate) struct KeysAndInput {
    #[command(flatten)]
    input: Input,

    /// A key; may be repeated. Standard input is then read only if it is named
    #[arg(short, long = "key", value_name = "KEY", allow_hyphen_values = true)]
    keys: Vec<OsString>,
}

impl KeysAndInput {
    pub(crate) fn keys(&self) -> Vec<&[u8]> {
        self.keys.iter().map(|key| key.as_encoded_bytes()).collect()
    }

    /// The inputs, of which there may be none if there are keys.
    pub(crate) fn sources(&self, rules: KeyRules) -> Result<Sources> {
        let mut sources = self.input.sources(rules)?;
        for (number, key) in (1..).zip(self.keys()) {
            let checked = sources.options.check_number(key);
            checked.with_context(|| format!("-k number {number}"))?;
        }
        if self.input.files.is_empty() && !self.keys.is_empty() {
            sources.paths.clear();
        }
        Ok(sources)
    }
}

impl Input {
    /// The inputs, read as keys for a filter with these `rules`.
    pub(crate) fn sources(&self, rules: KeyRules) -> Result<Sources> {
        let spacing = if rules.trim {
            Spacing::Trim
        } else {
            Spacing::Keep
        };
        self.find(spacing, rules.integers)
    }

    /// The inputs, read so that every line counts as it is.
    pub(crate) fn verbatim_sources(&self) -> Result<Sources> {
        self.find(Spacing::Verbatim, false)
    }

    /// Fails on a missing file before any work is done.
    fn find(&self, spacing: Spacing, integers: bool) -> Result<Sources> {
        let paths = if self.files.is_empty() {
            vec![STDIN.into()]
        } else {
            self.files.clone()
        };
        let mut total_bytes = Some(0);
        for path in &paths {
            let metadata = match is_stdin(path) {
                true => Handle::stdin()
                    .and_then(|stdin| stdin.as_file().metadata())
                    .ok(),
                false => Some(fs::metadata(path).with_context(|| name(path))?),
            };
            let bytes = metadata
                .filter(fs::Metadata::is_file)
                .map(|file| file.len());
            total_bytes = total_bytes.zip(bytes).map(|(total, bytes)| total + bytes);
        }
        let options = Options {
            column: self.column.clone(),
            spacing,
            integers,
        };
        let is_typed = paths.iter().any(|path| is_stdin(path)) && io::stdin().is_terminal();
        Ok(Sources {
            paths,
            options,
            total_bytes,
            shows_progress: !is_typed,
        })
    }
}

/// Inputs that are ready to be read.
pub(crate) struct Sources {
    paths: Vec<PathBuf>,
    options: Options,
    total_bytes: Option<u64>,
    shows_progress: bool,
}

impl Sources {
    /// The size of the inputs, if all are files.
    pub(crate) fn total_bytes(&self) -> Option<u64> {
        self.total_bytes
    }

    /// Prepares for a command that prints lines as it reads them.
    pub(crate) fn beside_output(mut self) -> Result<Self> {
        if let Ok(stdout) = Handle::stdout() {
            self.ensure_apart_from(&stdout)?;
        }
        self.shows_progress &= !io::stdout().is_terminal();
        Ok(self)
    }

    /// Fails if `output` is a file that is also an input.
    pub(crate) fn ensure_apart_from(&self, output: &Handle) -> Result<()> {
        if !output.as_file().metadata()?.is_file() {
            return Ok(());
        }
        // Opening a named pipe just to look at it would disturb its writer.
        for path in self
            .paths
            .iter()
            .filter(|path| is_stdin(path) || path.is_file())
        {
            let input = if is_stdin(path) {
                Handle::stdin()
            } else {
                Handle::from_path(path)
            };
            if input.is_ok_and(|input| input == *output) {
                bail!("{}: this input is also the output", name(path));
            }
        }
        Ok(())
    }

    /// Keys may be passwords, so they wait as digests in memory and never in a temporary file.
    pub(crate) fn digests(&self, digester: &Digester<impl HashStrategy>) -> Result<Vec<Digest>> {
        let mut digests = Vec::new();
        self.for_each(|batch| {
            let (start, keys) = (digests.len(), batch.keys());
            digests
                .try_reserve(keys.len())
                .context("too many keys to hold in memory; `bloom build --capacity` holds none")?;
            digests.resize(start + keys.len(), Digest::default());
            digester.digest_many(keys, &mut digests[start..]);
            Ok(())
        })?;
        Ok(digests)
    }

    pub(crate) fn for_each(&self, mut visit: impl FnMut(&Batch<'_>) -> Result<()>) -> Result<()> {
        self.for_each_until(|batch| visit(batch).map(ControlFlow::Continue))
    }

    pub(crate) fn for_each_until(
        &self,
        mut visit: impl FnMut(&Batch<'_>) -> Result<ControlFlow<()>>,
    ) -> Result<()> {
        let mut progress = Progress::new(self.total_bytes, self.shows_progress);
        for path in &self.paths {
            let mut reader = if is_stdin(path) {
                Reader::new(name(path), progress.watch(io::stdin()), &self.options)
            } else {
                let file = File::open(path).with_context(|| name(path))?;
                Reader::new(name(path), progress.watch(file), &self.options)
            };
            while let Some(batch) = reader.next_batch()? {
                if visit(&batch)?.is_break() {
                    return Ok(());
                }
                progress.show_if_slow();
            }
        }
        Ok(())
    }
}

fn is_stdin(path: &Path) -> bool {
    path == Path::new(STDIN)
}

fn name(path: &Path) -> String {
    if is_stdin(path) {
        "standard input".into()
    } else {
        path.display().to_string()
    }
}
