//! Finds what the user has named among some choices.

/// How much of an unknown word a message repeats.
const MAX_QUOTED_CHARS: usize = 60;
/// A name is suggested only if its Jaro-Winkler similarity to the word is above this.
const MIN_LIKENESS: f64 = 0.8;

/// The choice that `word` names, in any letter case. If there is none, the error lists the choices
/// and guesses which was meant. `what` is the kind of thing chosen, such as `field`.
pub fn one_of<'a, T>(
    what: &str,
    word: &str,
    choices: &'a [T],
    name: impl Fn(&'a T) -> &'a str,
) -> Result<&'a T, String> {
    let wanted = normalized(word);
    let found = choices
        .iter()
        .find(|choice| normalized(name(choice)) == wanted);
    if let Some(choice) = found {
        return Ok(choice);
    }

    let names: Vec<_> = if choices.is_empty() {
        vec!["none, as the config names none"]
    } else {
        choices.iter().map(name).collect()
    };
    Err(unknown_choice(what, word, &names))
}

fn normalized(text: &str) -> String {
    text.trim().to_lowercase().replace(['-', ' '], "_")
}

pub(super) fn unknown_choice(what: &str, word: &str, names: &[&str]) -> String {
    let word: String = word.chars().take(MAX_QUOTED_CHARS).collect();
    let guess = match nearest(&word, names) {
        Some(name) => format!(" Did you mean `{name}`?"),
        None => String::new(),
    };
    let valid = names.join(", ");

    format!("unknown {what} `{word}`.{guess} Valid: {valid}")
}

/// The name that is most like `word`, if it is like enough to have been meant.
fn nearest<'a>(word: &str, names: &[&'a str]) -> Option<&'a str> {
    let word = normalized(word);
    let (likeness, name) = names
        .iter()
        .map(|&name| (strsim::jaro_winkler(&normalized(name), &word), name))
        .max_by(|(a, _), (b, _)| a.total_cmp(b))?;

    (likeness > MIN_LIKENESS).then_some(name)
}
