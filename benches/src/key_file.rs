//! The keys of a user's file. The feature `formats` reads all that the `bloom` command reads, and
//! needs a C compiler. Without that feature, the file is plain text with one key to a line.

use std::path::Path;

use anyhow::Result;

/// Which part of a row is its key.
#[derive(clap::Args)]
#[cfg_attr(feature = "formats", command(mut_group("KeyChoice", |group| group.requires("keys"))))]
pub(crate) struct KeyFormat {
    #[cfg(feature = "formats")]
    #[command(flatten)]
    choice: bloom_input::KeyChoice,
}

impl KeyFormat {
    #[cfg(feature = "formats")]
    pub(crate) fn read(self, path: &Path) -> Result<Vec<Vec<u8>>> {
        let options = bloom_input::Options {
            choice: self.choice,
            ..Default::default()
        };
        Ok(bloom_input::Reader::open(path, &options)?.into_keys()?)
    }

    #[cfg(not(feature = "formats"))]
    pub(crate) fn read(self, path: &Path) -> Result<Vec<Vec<u8>>> {
        use anyhow::Context;

        let cannot_read = || format!("cannot read {}", path.display());
        let text = String::from_utf8(std::fs::read(path).with_context(cannot_read)?)
            .ok()
            .context(
                "it is not plain UTF-8: for other files, enable bloom-bench's feature `formats`",
            )
            .with_context(cannot_read)?;
        let lines = text.trim_start_matches('\u{feff}').split(['\r', '\n']);
        let keys = lines.map(str::trim).filter(|key| !key.is_empty());
        Ok(keys.map(Into::into).collect())
    }
}
