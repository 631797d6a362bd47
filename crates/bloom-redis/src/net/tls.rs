//! Says what a certificate lacks, where `rustls` gives only the name of an error.

/// The `redis` crate keeps some of these errors as text alone, so that is what they are known by.
const ADVICE: [(&str, &str); 4] = [
    (
        "UnsupportedCertVersion",
        "a certificate is X.509 version 1, and version 3 is needed: issue it again with a \
         subjectAltName that holds the host's name or IP address",
    ),
    (
        "not valid for any names",
        "the server's certificate has no subjectAltName: issue it again with one that holds the \
         host's name or IP address",
    ),
    (
        "CaUsedAsEndEntity",
        "the server's certificate is that of an authority: it needs one of its own, with CA:FALSE \
         and a subjectAltName that holds the host's name or IP address",
    ),
    (
        "UnknownIssuer",
        "the server's certificate comes from an authority that is not trusted: name that \
         authority's PEM file in the address, as ca=FILE",
    ),
];

/// What to do about the error that reads `text`, if a certificate caused it.
pub(super) fn advice(text: &str) -> Option<&'static str> {
    let known = ADVICE.iter().find(|(sign, _)| text.contains(sign));
    known.map(|&(_, advice)| advice)
}
