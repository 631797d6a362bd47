//! Keeps passwords out of messages that quote an argument, as they do when an address is mistyped
//! or stands in the wrong place.

use std::env;

/// Masks whatever an argument has between `:/` and its last `@`.
pub(crate) fn hide(message: String) -> String {
    env::args_os().fold(message, |message, argument| {
        let argument = argument.to_string_lossy();
        let after_scheme = argument.split_once(":/").unwrap_or_default().1;
        match after_scheme.trim_start_matches('/').rsplit_once('@') {
            Some((secret, _)) if secret.contains(':') => {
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
