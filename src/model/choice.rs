//! Finds what the user has named among some choices.

/// The choice that `word` names, in any letter case, or a message that lists them and guesses the one meant.
pub fn one_of<'a, T>(
    what: &str,
    word: &str,
    choices: &'a [T],
    name: impl Fn(&'a T) -> &'a str,
) -> Result<&'a T, String> {
    let plain = |text: &str| text.trim().to_lowercase().replace(['-', ' '], "_");
    let wanted = plain(word);
    if let Some(choice) = choices.iter().find(|choice| plain(name(choice)) == wanted) {
        return Ok(choice);
    }
    let names: Vec<_> = if choices.is_empty() {
        vec!["none, as the config names none"]
    } else {
        choices.iter().map(name).collect()
    };
    let word: String = word.chars().take(60).collect();
    let nearest = names
        .iter()
        .map(|name| (strsim::jaro_winkler(&plain(name), &plain(&word)), name))
        .max_by(|a, b| a.0.total_cmp(&b.0));
    let guess = nearest
        .filter(|(likeness, _)| *likeness > 0.8)
        .map(|(_, name)| format!(" Did you mean `{name}`?"));
    Err(format!(
        "unknown {what} `{word}`.{} Valid: {}",
        guess.unwrap_or_default(),
        names.join(", ")
    ))
}
