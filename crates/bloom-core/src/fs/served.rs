//! Recognising the folders of `bloom serve --dir`, whose files carry no flag of their own.

use std::io::ErrorKind;
use std::path::Path;

use super::replace::{folder_of, follow_links};

/// A folder's log. It exists from the server's start until its clean stop.
const LOG: &str = ".bloom-store/changes.wal";

/// Whether the file at `path`, present or not, lies in a folder that is served or whose server
/// crashed. A log that this user may not look for counts as present.
pub(crate) fn is_in_served_folder(path: &Path) -> bool {
    let log = folder_of(&follow_links(path.into())).join(LOG);
    match log.metadata() {
        Err(error) if error.kind() == ErrorKind::PermissionDenied => folder_of(&log).exists(),
        outcome => outcome.is_ok(),
    }
}
