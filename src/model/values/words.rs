//! A list of words as one line that the user can edit.
//!
//! Quotes and backslashes work as in a shell, but nothing is expanded and nothing starts a comment.
//! `$'a\nb'` holds what a line cannot show. These lines are never given to a shell.

use crate::model::text;
use std::{iter::Peekable, str::Chars};

type Rest<'a> = Peekable<Chars<'a>>;

/// The line that [`split_words`] reads as exactly these words.
pub fn join_words(words: &[String]) -> String {
    let quoted: Vec<_> = words.iter().map(|word| quoted(word)).collect();
    quoted.join(" ")
}

fn quoted(word: &str) -> String {
    let is_plain = |c: char| c.is_alphanumeric() || "_-+=@%:,./".contains(c);

    if word.contains(text::is_unsafe) {
        let escaped: String = word.chars().map(escaped).collect();
        format!("$'{escaped}'")
    } else if !word.is_empty() && word.chars().all(is_plain) {
        word.to_owned()
    } else {
        format!("'{}'", word.replace('\'', r"'\''"))
    }
}

fn escaped(c: char) -> String {
    match c {
        '\n' => r"\n".to_owned(),
        '\r' => r"\r".to_owned(),
        '\t' => r"\t".to_owned(),
        '\\' | '\'' => format!("\\{c}"),
        c if text::is_unsafe(c) => format!("\\u{:04x}", u32::from(c)),
        c => c.to_string(),
    }
}

pub fn split_words(line: &str) -> Result<Vec<String>, String> {
    let mut rest = line.chars().peekable();
    let mut words = Vec::new();

    loop {
        while rest.next_if(char::is_ascii_whitespace).is_some() {}
        if rest.peek().is_none() {
            return Ok(words);
        }

        let word = read_word(&mut rest)?;
        if word.contains('\0') {
            return Err("no word can hold a NUL character".to_owned());
        }
        words.push(word);
    }
}

fn read_word(rest: &mut Rest) -> Result<String, &'static str> {
    let mut word = String::new();

    while let Some(c) = rest.next_if(|c| !c.is_ascii_whitespace()) {
        match c {
            '\\' => word.push(rest.next().ok_or("a backslash ends the line")?),
            '\'' => read_single_quoted(rest, &mut word)?,
            '"' => read_double_quoted(rest, &mut word)?,
            '$' if rest.next_if_eq(&'\'').is_some() => read_with_escapes(rest, &mut word)?,
            c => word.push(c),
        }
    }
    Ok(word)
}

fn read_single_quoted(rest: &mut Rest, word: &mut String) -> Result<(), &'static str> {
    loop {
        match rest.next().ok_or("a ' is not closed")? {
            '\'' => return Ok(()),
            c => word.push(c),
        }
    }
}

fn read_double_quoted(rest: &mut Rest, word: &mut String) -> Result<(), &'static str> {
    loop {
        match rest.next().ok_or("a \" is not closed")? {
            '"' => return Ok(()),
            '\\' => {
                let escaped = rest.next_if(|&c| "\"\\$`".contains(c));
                word.push(escaped.unwrap_or('\\'));
            }
            c => word.push(c),
        }
    }
}

fn read_with_escapes(rest: &mut Rest, word: &mut String) -> Result<(), &'static str> {
    const UNKNOWN: &str = r"between $' and ', a backslash starts \n, \r, \t, \\, \' or \uXXXX";

    loop {
        match rest.next().ok_or("a $' is not closed")? {
            '\'' => return Ok(()),
            '\\' => word.push(read_escape(rest).ok_or(UNKNOWN)?),
            c => word.push(c),
        }
    }
}

fn read_escape(rest: &mut Rest) -> Option<char> {
    match rest.next()? {
        'n' => Some('\n'),
        'r' => Some('\r'),
        't' => Some('\t'),
        c @ ('\\' | '\'' | '"') => Some(c),
        'u' => {
            let mut code = 0;
            for _ in 0..4 {
                code = code * 16 + rest.next()?.to_digit(16)?;
            }
            char::from_u32(code)
        }
        _ => None,
    }
}
