//! Where rows go, and what they may not replace.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use crate::input::{Source, Sources};
use crate::printer::draft::resolve;
use crate::store;

#[derive(Clone)]
pub(crate) enum Destination {
    Stdout,
    File(PathBuf),
    /// One file for each input.
    Folder(PathBuf),
}

impl Destination {
    pub(crate) fn new(file: Option<&PathBuf>, folder: Option<&PathBuf>) -> Self {
        let folder = folder.cloned().map(Self::Folder);
        (file.cloned().map(Self::File).or(folder)).unwrap_or(Self::Stdout)
    }

    /// The file that gets the rows of `source`.
    pub(crate) fn file_for(&self, source: &Source) -> Result<Option<PathBuf>> {
        Ok(match self {
            Self::Stdout => None,
            Self::File(file) => Some(file.clone()),
            Self::Folder(folder) => Some(folder.join(source.relative_name()?)),
        })
    }

    /// Readies `sources` for output to this place. Fails if that would destroy an input, a filter,
    /// the `state` that is yet to be saved, or another input's output.
    pub(crate) fn admit(&self, sources: Sources, state: Option<&Path>) -> Result<Sources> {
        let state = state.and_then(|state| resolve(state).ok());
        let ensure_no_filter = |file: &Path| {
            let resolved = resolve(file).with_context(|| file.display().to_string())?;
            ensure!(
                state.as_ref() != Some(&resolved) && !(file.is_file() && store::holds_filter(file)),
                "{} is a filter, which the output would replace; name another file",
                file.display()
            );
            Ok(resolved)
        };
        let folder = match self {
            Self::Stdout => return sources.beside_output(),
            Self::File(file) => return ensure_no_filter(file).map(|_| sources),
            Self::Folder(folder) => folder,
        };
        let mut outputs = HashMap::new();
        for source in sources.iter() {
            let file = folder.join(source.relative_name()?);
            if let Some(other) = outputs.insert(ensure_no_filter(&file)?, source) {
                bail!(
                    "{other} and {source} would both be written to {}",
                    file.display()
                );
            }
        }
        for source in sources.iter() {
            if let Some(other) = outputs.get(&resolve(source.path())?) {
                bail!(
                    "{source} is an input, which the output of {other} would replace; name \
                     another --output-dir"
                );
            }
        }
        Ok(sources.each_by_itself())
    }
}
