//! Locking, replacing and syncing files.

mod lock;
mod lock_file;
mod log_owner;
mod lookup;
mod replace;
mod served;
mod sync;

pub use lock::Lock;
pub use log_owner::LogOwner;
pub use lookup::{FileId, if_found};
pub(crate) use served::is_in_served_folder;
pub use sync::{sync_file, sync_folder};
