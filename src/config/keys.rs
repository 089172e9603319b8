//! Which key does what.

use super::{
    Verb,
    document::{Error, Item},
};
use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use std::{fmt, str::FromStr};
use strum::VariantArray;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Key {
    pub code: KeyCode,
    modifiers: KeyModifiers,
}

impl Key {
    /// Always quits, whatever the config says.
    pub const INTERRUPT: Self = Self {
        code: KeyCode::Char('c'),
        modifiers: KeyModifiers::CONTROL,
    };

    fn new(code: KeyCode, modifiers: KeyModifiers) -> Self {
        // Terminals disagree on whether a capital letter also carries Shift.
        let unshifted = modifiers - KeyModifiers::SHIFT;
        match code {
            KeyCode::Tab if modifiers.contains(KeyModifiers::SHIFT) => Self {
                code: KeyCode::BackTab,
                modifiers: unshifted,
            },
            KeyCode::Char(_) | KeyCode::BackTab => Self {
                code,
                modifiers: unshifted,
            },
            _ => Self { code, modifiers },
        }
    }

    /// The character, if it is typed with no Ctrl or Alt.
    pub fn typed(self) -> Option<char> {
        self.code.as_char().filter(|_| self.modifiers.is_empty())
    }
}

impl From<KeyEvent> for Key {
    fn from(event: KeyEvent) -> Self {
        Self::new(event.code, event.modifiers)
    }
}

impl From<Key> for KeyEvent {
    fn from(key: Key) -> Self {
        Self::new(key.code, key.modifiers)
    }
}

impl FromStr for Key {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        // crokey would turn `G` into `g`.
        if let Ok(letter) = name.parse::<char>() {
            return Ok(Self::new(KeyCode::Char(letter), KeyModifiers::NONE));
        }
        let lower = name
            .to_lowercase()
            .replace("ctrl+", "ctrl-")
            .replace("alt+", "alt-")
            .replace("shift+", "shift-");
        match crokey::parse(&lower).map(|keys| (keys.codes, keys.modifiers)) {
            Ok((crokey::OneToThree::One(code), modifiers)) => Ok(Self::new(code, modifiers)),
            _ => Err(format!(
                "unknown key name `{name}`. Valid: one character, f1 to f12, enter, esc, space, tab, backtab, backspace, delete, insert, \
                 home, end, pageup, pagedown, up, down, left and right, each also after ctrl-, alt- or shift-"
            )),
        }
    }
}

impl fmt::Display for Key {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        for (modifier, prefix) in [
            (KeyModifiers::CONTROL, "ctrl-"),
            (KeyModifiers::ALT, "alt-"),
            (KeyModifiers::SHIFT, "shift-"),
        ] {
            if self.modifiers.contains(modifier) {
                out.write_str(prefix)?;
            }
        }
        match self.code {
            KeyCode::Char(' ') => out.write_str("space"),
            KeyCode::Char(letter) => write!(out, "{letter}"),
            KeyCode::F(number) => write!(out, "f{number}"),
            code => out.write_str(&format!("{code:?}").to_lowercase()),
        }
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct Keymap(Vec<(Key, Verb)>);

impl Default for Keymap {
    fn default() -> Self {
        let bindings = |&verb: &Verb| {
            verb.default_keys()
                .iter()
                .filter_map(move |name| Some((name.parse().ok()?, verb)))
        };
        Self(Verb::VARIANTS.iter().flat_map(bindings).collect())
    }
}

impl Keymap {
    pub fn verb(&self, key: Key) -> Option<Verb> {
        self.0
            .iter()
            .find(|(bound, _)| *bound == key)
            .map(|&(_, verb)| verb)
    }

    pub fn keys(&self, verb: Verb) -> impl Iterator<Item = Key> {
        self.0
            .iter()
            .filter(move |(_, bound)| *bound == verb)
            .map(|&(key, _)| key)
    }

    /// The key to name in a hint. A verb without one is still in the palette.
    pub fn label(&self, verb: Verb) -> String {
        self.keys(verb)
            .next()
            .map_or_else(|| format!(":{}", verb.name()), |key| key.to_string())
    }

    pub(super) fn read(table: &Item) -> Result<Self, Error> {
        let names: Vec<_> = Verb::VARIANTS.iter().map(|verb| verb.name()).collect();
        let items = table.fields(&names)?;
        let mut map = Self::default();
        map.0
            .retain(|(_, verb)| items.iter().all(|item| item.key != verb.name()));
        for &verb in Verb::VARIANTS {
            for entry in items
                .iter()
                .filter(|item| item.key == verb.name())
                .flat_map(Item::list)
            {
                let key: Key = entry.check(str::parse)?;
                match map
                    .verb(key)
                    .or((key == Key::INTERRUPT).then_some(Verb::Quit))
                {
                    Some(other) if other == verb => {}
                    Some(_) if key == Key::INTERRUPT => {
                        return Err(entry.error("ctrl-c always quits. Choose another key"));
                    }
                    Some(other) => {
                        let (ours, theirs) = (verb.name(), other.name());
                        return Err(entry.error(format!("the key `{key}` is bound to both `{ours}` and `{theirs}`. Give `{theirs}` another key, or none: {theirs} = []")));
                    }
                    None => map.0.push((key, verb)),
                }
            }
        }
        map.0.sort_by_key(|&(_, verb)| verb as usize);
        Ok(map)
    }
}
