mod args;
mod candidates;
mod exact;
mod finished;
mod local;
mod memory;
mod redis;
mod session;

use anyhow::Result;

pub(crate) use crate::commands::dedup::args::Args;

pub(crate) fn run(args: &Args) -> Result<()> {
    if args.exact {
        return exact::run(args);
    }
    // A missing input is reported before a state is made or waited for.
    let sources = args.sources(args.rules())?;
    match &args.state {
        Some(state) if state.address()?.is_some() => {
            session::run(args, redis::Shared::open(args, state)?)
        }
        _ => session::run(args, local::Local::open(args, &sources)?),
    }
}
