//! Writes command lines that a user reads before they run.

use crate::model::text;

/// Besides letters and digits, these mean nothing to `sh` in a command's arguments.
const PLAIN_SIGNS: &str = "%+,-./:=@_";

/// `text` as one argument for `sh`, with no more quoting than it needs.
///
/// A character that a terminal would obey is spelled out for `printf`, so that the line can be shown
/// as it is. Newlines and tabs stay.
pub fn word(text: &str) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || PLAIN_SIGNS.contains(c);
    if !text.is_empty() && text.chars().all(is_plain) {
        return text.to_owned();
    }

    let mut quoted = String::from("'");
    for c in text.chars() {
        match c {
            // No argument can hold one.
            '\0' => {}
            '\'' => quoted.push_str(r"'\''"),
            '\n' | '\t' => quoted.push(c),
            c if text::is_unsafe(c) => {
                let bytes = crate::transport::octal(c.to_string());
                quoted.push_str(&format!(r#"'"$(printf '{bytes}')"'"#));
            }
            c => quoted.push(c),
        }
    }
    quoted + "'"
}

/// A program's name and its arguments, as a line for `sh`.
pub fn join(words: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let quoted: Vec<_> = words.into_iter().map(|text| word(text.as_ref())).collect();
    quoted.join(" ")
}

/// `line`, which runs only if `directory` can be entered. Otherwise the shell names the directory.
pub fn in_directory(directory: &str, line: &str) -> String {
    format!("cd {} && {line}", path(directory))
}

/// As [`word`], for a path. A leading `~/` is the home directory, and no path is taken for an option.
pub fn path(path: &str) -> String {
    if path == "~" || path == "~/" {
        return "~".to_owned();
    }
    if let Some(rest) = path.strip_prefix("~/") {
        return format!("~/{}", word(rest));
    }

    if path.starts_with('-') {
        word(&format!("./{path}"))
    } else {
        word(path)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::process::Command;

    #[test]
    fn plain_words_are_left_bare() {
        assert_eq!(
            join(["sbatch", "--array=2,4%3", "-J", "two words", ""]),
            "sbatch --array=2,4%3 -J 'two words' ''"
        );
    }

    #[test]
    fn sh_reads_back_every_word_and_the_line_is_safe_to_show() {
        let words = [
            "",
            "it's",
            "$(echo run) `id` $HOME",
            "a\nb\n",
            "\x1b[31m\r\u{202e}",
            "* ~ #\t\\",
            "données",
        ];
        let line = format!(r"printf '%s\0' {}", join(words));

        let printed = Command::new("sh").args(["-c", &line]).output().unwrap();
        assert_eq!(printed.stdout, (words.join("\0") + "\0").as_bytes());
        assert!(!line.replace(['\n', '\t'], "").contains(text::is_unsafe));
    }

    #[test]
    fn a_path_may_start_at_home_and_is_never_an_option() {
        assert_eq!(in_directory("~/my runs", "x"), "cd ~/'my runs' && x");
        assert_eq!(in_directory("-", "x"), "cd ./- && x");
        assert_eq!(path("/a/~"), "'/a/~'");
    }
}
