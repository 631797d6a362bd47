//! Figures on a store's use of its disk.

/// What a store has done with its disk since it was opened.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Activity {
    /// The groups of changes that were synced to the log.
    pub syncs: u64,
    /// The time that writing and syncing those groups took.
    pub sync_seconds: f64,
    /// The checkpoints that were completed.
    pub checkpoints: u64,
    /// The times that a failed write stopped changes.
    pub failures: u64,
    /// The size of the log since the latest checkpoint began, with the filter files that it names.
    pub log_bytes: u64,
    /// When the last checkpoint was completed, in [Unix milliseconds](crate::unix_millis).
    pub last_save: Option<u64>,
    /// Whether a checkpoint is under way.
    pub is_saving: bool,
}
