//! The stand-in for targets that have no AES instructions, where the tables are all there is.

pub(crate) use super::Software as Hardware;

impl Hardware {
    pub(crate) fn detect() -> Option<Self> {
        Some(Self)
    }
}
