mod args;
mod candidates;
mod exact;
mod finished;
mod local;
mod memory;
mod session;
mod shared;
mod state;

use anyhow::Result;

pub(crate) use crate::commands::dedup::args::Args;

pub(crate) fn run(args: &Args) -> Result<()> {
    if args.exact {
        return exact::run(args);
    }
    // A missing input is reported before a state is made or waited for.
    let sources = args.sources(args.rules())?;
    if let Some(state) = &args.state
        && let Some(server) = state.server()?
    {
        return session::run(args, shared::Shared::open(args, state, &server, &sources)?);
    }
    session::run(args, local::Local::open(args, &sources)?)
}
