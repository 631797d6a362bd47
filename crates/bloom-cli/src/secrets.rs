//! Keeps passwords out of messages that quote an argument, as they do when an address is mistyped
//! or stands in the wrong place.

use std::env;

/// Whether `text` names a filter as an address does, whatever became of its scheme.
pub(crate) fn names_a_filter(text: &str) -> bool {
    text.contains("?filter=") || text.contains("&filter=")
}

/// Masks each argument that could be an address, up to its last `@`.
pub(crate) fn hide(message: String) -> String {
    env::args_os().fold(message, |message, argument| {
        let argument = argument.to_string_lossy();
        let value = match argument.split_once('=') {
            Some((option, value)) if option.starts_with('-') => value,
            _ => &argument,
        };
        match value.rsplit_once('@') {
            Some((secret, _)) if secret.contains(':') || names_a_filter(value) => {
                message.replace(&format!("{secret}@"), "***@")
            }
            _ => message,
        }
    })
}

pub(crate) fn hide_in_usage(error: clap::Error) -> clap::Error {
    let message = error.to_string();
    match hide(message.clone()) {
        hidden if hidden == message => error,
        hidden => clap::Error::raw(error.kind(), hidden.trim_start_matches("error: ")),
    }
}
