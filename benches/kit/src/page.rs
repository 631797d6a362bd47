//! Writing generated pages, whole or in part.

use std::{
    env, fs, io,
    path::{Path, PathBuf},
};

/// The root of the workspace that this program was built in.
pub fn workspace_dir() -> &'static Path {
    let mut folders = Path::new(env!("CARGO_MANIFEST_DIR")).ancestors();
    folders.nth(2).expect("this crate lives in benches/kit")
}

/// Where pages go: the workspace's `docs`, or the folder that `BLOOM_DOCS_DIR` names.
pub fn docs_dir() -> PathBuf {
    env::var_os("BLOOM_DOCS_DIR").map_or_else(|| workspace_dir().join("docs"), Into::into)
}

/// Replaces the file at `path` by `text` with one final newline, creating its folder.
///
/// # Errors
///
/// If the file cannot be written.
pub fn write_page(path: impl AsRef<Path>, text: &str) -> io::Result<()> {
    let path = path.as_ref();
    let folder = path.parent().map_or(Ok(()), fs::create_dir_all);
    let written = folder.and_then(|()| fs::write(path, format!("{}\n", text.trim_end())));
    written.map_err(|error| naming(path, error))
}

/// Replaces what stands between `<!-- begin NAME -->` and `<!-- end NAME -->` in a page.
///
/// A page that does not exist yet is created with just that section.
///
/// # Errors
///
/// If the page cannot be read or written, or lacks the two marks.
pub fn write_section(path: impl AsRef<Path>, name: &str, text: &str) -> io::Result<()> {
    let path = path.as_ref();
    let begin = format!("<!-- begin {name} -->");
    let end = format!("<!-- end {name} -->");
    let page = match fs::read_to_string(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => format!("{begin}{end}"),
        page => page.map_err(|error| naming(path, error))?,
    };
    let unmarked = || naming(path, io::Error::other(format!("no {begin} before {end}")));
    let (before, rest) = page.split_once(&begin).ok_or_else(unmarked)?;
    let (_, after) = rest.split_once(&end).ok_or_else(unmarked)?;
    let text = text.trim();
    write_page(path, &format!("{before}{begin}\n\n{text}\n\n{end}{after}"))
}

fn naming(path: &Path, error: io::Error) -> io::Error {
    io::Error::new(error.kind(), format!("{}: {error}", path.display()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_marked_section_changes() -> io::Result<()> {
        let folder = tempfile::tempdir()?;
        let path = folder.path().join("docs/page.md");
        write_page(&path, "a\n<!-- begin x -->old<!-- end x -->\nz")?;
        write_section(&path, "x", "new")?;
        let error = write_section(&path, "y", "lost").unwrap_err();
        assert!(error.to_string().contains("<!-- begin y -->"));
        let expected = "a\n<!-- begin x -->\n\nnew\n\n<!-- end x -->\nz\n";
        assert_eq!(fs::read_to_string(&path)?, expected);
        Ok(())
    }
}
