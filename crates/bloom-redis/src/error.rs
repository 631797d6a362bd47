//! What can go wrong between a client and its filter.

/// Why an operation on a filter in Redis failed. No variant holds a password.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The address is malformed, or a file that it names cannot be used.
    #[error("bad Redis address: {0}")]
    Address(String),

    /// The server could not be reached, or did not answer in time.
    #[error("cannot reach Redis at {server}: {cause}")]
    Unreachable {
        /// Its host and port.
        server: String,
        /// What happened at the last attempt.
        cause: String,
    },

    /// A write was sent and no reply came. Inserting again is safe, but keys that the first attempt
    /// stored are then not new to anyone.
    #[error("no reply from Redis at {server}, so the write may or may not have happened: {cause}")]
    ReplyLost {
        /// Its host and port.
        server: String,
        /// What happened to the connection.
        cause: String,
    },

    /// The server answered with an error, such as a wrong password or a lack of memory.
    #[error("Redis at {server} refused: {cause}")]
    Refused {
        /// Its host and port.
        server: String,
        /// Its answer.
        cause: String,
    },

    /// A primary has the write, but too few replicas confirmed it in time.
    #[error(
        "Redis at {server} has the write, but only {confirmed} of {wanted} replicas confirmed it"
    )]
    Unreplicated {
        /// The primary's host and port.
        server: String,
        /// The replicas that have the write.
        confirmed: u32,
        /// The replicas asked for.
        wanted: u32,
    },

    /// No filter has this name. It may have expired, or been deleted or evicted.
    #[error("there is no filter named {0} in Redis")]
    NotFound(String),

    /// A filter has this name already.
    #[error("a filter named {0} exists already in Redis")]
    Exists(String),

    /// The filter that this client opened is gone, and another has its name. Its answers would call
    /// the old one's keys absent.
    #[error(
        "the filter named {0} was lost or deleted, and the one made since may lack its keys: \
         open it again to use that one"
    )]
    Recreated(String),

    /// The filter is older than this client has seen it, so it has lost keys. The client fails from
    /// then on, until the filter is opened again or replaced.
    ///
    /// Clients tell this from item counts. One that opens the filter after the loss cannot, nor can
    /// one that is idle until others have inserted as many keys as were lost.
    #[error(
        "the filter named {0} has lost keys, as Redis went back to older data in a restart or a \
         failover: open it again to use what is left, and add those keys again"
    )]
    RolledBack(String),

    /// The Redis key with this name, which held a part of the filter's bits, is gone.
    #[error(
        "the filter has lost its shard {0} (evicted, expired or deleted), so it must be replaced"
    )]
    ShardLost(String),

    /// The new keys of a batch would make the filter full. None of the batch was inserted.
    #[error(
        "the filter would be full: its capacity is {capacity} keys, and about {needed} are needed"
    )]
    Full {
        /// The capacity that the filter was made with.
        capacity: u64,
        /// An estimate of the distinct keys in the filter and the batch together.
        needed: u64,
    },

    /// The classic layout cannot be split into shards.
    #[error(
        "a classic filter of {0} bytes cannot be split into Redis shards of 8 MiB: a compact filter \
         is classic, and so is one with a rate above 3%, so ask for neither"
    )]
    ClassicTooLarge(u64),

    /// The filter needs more shards than a client can keep track of.
    #[error("a filter of {0} bytes is past the limit of 8 TiB in Redis")]
    TooLarge(u64),

    /// Other clients replaced the filter with this name while this one worked on it.
    #[error("another client replaced the filter named {0} meanwhile")]
    Superseded(String),

    /// The new filter has taken the name, but a later step failed.
    #[error("the new filter named {name} is in place, but {cause}")]
    Published {
        /// The filter's name.
        name: String,
        /// What failed.
        cause: Box<Error>,
    },

    /// The server fell silent just as the new filter was to take the name. Either filter is whole.
    #[error("the new filter named {name} may or may not be in place: {cause}")]
    MaybePublished {
        /// The filter's name.
        name: String,
        /// What failed.
        cause: Box<Error>,
    },

    /// Shards of a replaced or deleted filter remain, and this client could not remove them.
    #[error(
        "the replacement or deletion of {name} is unfinished until a client that may write \
         opens it and removes the old shards: {cause}"
    )]
    Unfinished {
        /// The filter's name.
        name: String,
        /// What kept this client from doing so.
        cause: Box<Error>,
    },

    /// What Redis holds or sent is not something that this version wrote.
    #[error("cannot read the filter in Redis: {0}")]
    Unreadable(String),

    /// The settings are invalid, or differ from those of the filter in Redis.
    #[error(transparent)]
    Filter(#[from] bloom_core::Error),
}

impl Error {
    pub(crate) fn unexpected_reply() -> Self {
        Self::Unreadable("the server's reply has an unexpected form".into())
    }
}

pub(crate) type Result<T> = std::result::Result<T, Error>;
