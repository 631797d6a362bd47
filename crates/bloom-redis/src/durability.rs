//! What a crash of the servers would lose.

use redis::InfoDict;

use crate::error::Result;
use crate::net::Router;

/// A warning, unless every primary keeps an append-only file.
pub(crate) fn warning(router: &Router) -> Result<Option<String>> {
    let replies: Vec<InfoDict> = router.ask_primaries(redis::cmd("INFO").arg("persistence"))?;
    let has_none = |info: &InfoDict| info.get("aof_enabled") == Some(0);
    Ok(replies.iter().any(has_none).then(|| {
        "Redis keeps no append-only file, so a crash loses the keys added since its last \
         snapshot, or the whole filter if it has none: set `appendonly yes` on the server"
            .into()
    }))
}
