//! Fuzzes the parser that `$PARSER` names. docs/trust.md has the command.

#![no_main]

#[path = "../tests/properties/parsers.rs"]
mod parsers;

use std::sync::LazyLock;

static PARSER: LazyLock<fn(&[u8])> = LazyLock::new(|| {
    let wanted = std::env::var("PARSER").unwrap_or_default();
    let found = parsers::ALL.into_iter().find(|(name, _)| *name == wanted);
    found
        .unwrap_or_else(|| {
            panic!(
                "set PARSER to one of {:?}",
                parsers::ALL.map(|(name, _)| name)
            )
        })
        .1
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| PARSER(bytes));
