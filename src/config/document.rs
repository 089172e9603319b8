//! Walks a TOML file as people really write it, and words each error with its file and line.

use crate::model::one_of;
use std::{
    io::Read,
    ops::Range,
    path::{Path, PathBuf},
    time::Duration,
};
use toml::de::{DeTable, DeValue};

const MAX_BYTES: u64 = 1 << 20;

#[derive(Debug, PartialEq, thiserror::Error)]
#[error("{0}")]
pub struct Error(pub String);

pub struct Document {
    pub path: PathBuf,
    text: String,
}

impl Document {
    pub fn new(path: PathBuf, text: &str) -> Self {
        Self {
            path,
            text: text.trim_start_matches('\u{feff}').to_owned(),
        }
    }

    pub fn open(path: &Path) -> Result<Self, Error> {
        let fail = |why: &str| Error(format!("{}: {why}", path.display()));
        let mut bytes = Vec::new();
        let read = std::fs::File::open(path)
            .and_then(|file| file.take(MAX_BYTES + 1).read_to_end(&mut bytes));
        read.map_err(|error| fail(&format!("cannot read it: {error}")))?;
        if bytes.len() as u64 > MAX_BYTES {
            return Err(fail("it is over the limit of 1 MiB. Is it the right file?"));
        }
        let text =
            String::from_utf8(bytes).map_err(|_| fail("it is not UTF-8 text. Save it as UTF-8"))?;
        Ok(Self::new(path.to_owned(), &text))
    }

    pub fn parse(&self) -> Result<DeValue<'_>, Error> {
        let table = DeTable::parse(&self.text).map_err(|error| {
            let span = error.span().unwrap_or_default();
            let line = self
                .text
                .lines()
                .nth(self.line_of(&span) - 1)
                .unwrap_or_default();
            let hint = if line.contains(['“', '”', '‘', '’']) {
                "Use straight quotes (\")"
            } else if line.contains(['\u{a0}', '\0']) || line.trim_end_matches('\r').contains('\r')
            {
                "The line holds an invisible character: retype it, and save the file as UTF-8"
            } else if line.starts_with("```") {
                "Delete the lines of backticks that were copied with the example"
            } else if line.trim().eq_ignore_ascii_case("[host]") {
                "Start each host with [[host]]"
            } else {
                "A line looks like: key = \"text\""
            };
            self.error(&span, &format!("{}. {hint}", error.message().trim()))
        })?;
        Ok(DeValue::Table(table.into_inner()))
    }

    pub fn root<'a>(&'a self, value: &'a DeValue<'a>) -> Item<'a> {
        Item {
            document: self,
            key: String::new(),
            span: 0..0,
            value,
        }
    }

    fn line_of(&self, span: &Range<usize>) -> usize {
        self.text
            .bytes()
            .take(span.start)
            .filter(|&byte| byte == b'\n')
            .count()
            + 1
    }

    fn error(&self, span: &Range<usize>, message: &str) -> Error {
        Error(format!(
            "{}, line {}: {message}",
            self.path.display(),
            self.line_of(span)
        ))
    }
}

/// A value, and where it stands.
#[derive(Clone)]
pub struct Item<'a> {
    document: &'a Document,
    /// Trimmed and in lower case.
    pub key: String,
    span: Range<usize>,
    value: &'a DeValue<'a>,
}

impl<'a> Item<'a> {
    pub fn error(&self, message: impl AsRef<str>) -> Error {
        self.document.error(&self.span, message.as_ref())
    }

    pub fn is_table(&self) -> bool {
        self.value.is_table()
    }

    fn children(&self) -> Result<Vec<Self>, Error> {
        let table = self
            .value
            .as_table()
            .ok_or_else(|| self.error(format!("`{}` must be a table of keys", self.key)))?;
        let child = |(key, value): (&toml::Spanned<_>, &'a toml::Spanned<DeValue<'a>>)| {
            let name: &std::borrow::Cow<str> = key.get_ref();
            Self {
                document: self.document,
                key: name.trim().to_lowercase(),
                span: key.span(),
                value: value.get_ref(),
            }
        };
        Ok(table.iter().map(child).collect())
    }

    /// The items of a table whose keys must be among `known`. Each comes under its proper name.
    pub fn fields(&self, known: &[&str]) -> Result<Vec<Self>, Error> {
        let mut fields: Vec<Self> = Vec::new();
        for mut item in self.children()? {
            item.key = one_of("key", &item.key, known, |&key| key)
                .map_err(|why| item.error(why))?
                .to_string();
            if fields.iter().any(|earlier| earlier.key == item.key) {
                return Err(item.error(format!(
                    "`{}` is set twice, in two spellings. Spell it one way",
                    item.key
                )));
            }
            fields.push(item);
        }
        Ok(fields)
    }

    /// A table whose keys the user chooses.
    pub fn entries<T>(
        &self,
        read: impl Fn(&Self) -> Result<T, Error>,
    ) -> Result<Vec<(String, T)>, Error> {
        self.children()?
            .iter()
            .map(|item| Ok((item.key.clone(), read(item)?)))
            .collect()
    }

    /// One value counts as a list of one.
    pub fn list(&self) -> Vec<Self> {
        match self.value.as_array() {
            Some(array) => array
                .iter()
                .map(|value| Self {
                    span: value.span(),
                    value: value.get_ref(),
                    ..self.clone()
                })
                .collect(),
            None => vec![self.clone()],
        }
    }

    pub fn text(&self) -> Result<String, Error> {
        match self.value {
            DeValue::String(text) => Ok(text.trim().to_owned()),
            DeValue::Integer(number) if number.radix() == 10 => Ok(number.as_str().to_owned()),
            DeValue::Float(number) => Ok(number.as_str().to_owned()),
            DeValue::Boolean(flag) => Ok(flag.to_string()),
            other => Err(self.error(format!(
                "`{}` takes one value, such as \"text\", but this is of type {}",
                self.key,
                other.type_str()
            ))),
        }
    }

    /// Empty text is as good as none.
    pub fn optional_text(&self) -> Result<Option<String>, Error> {
        Ok(Some(self.text()?).filter(|text| !text.is_empty()))
    }

    pub fn check<T>(&self, parse: impl FnOnce(&str) -> Result<T, String>) -> Result<T, Error> {
        parse(&self.text()?).map_err(|why| self.error(why))
    }

    pub fn flag(&self) -> Result<bool, Error> {
        self.check(|word| match word.to_lowercase().as_str() {
            "true" | "yes" | "on" | "1" => Ok(true),
            "false" | "no" | "off" | "0" => Ok(false),
            _ => Err(format!("`{}` is true or false, not {word:?}", self.key)),
        })
    }

    pub fn number(&self) -> Result<f64, Error> {
        let valid = |number: &f64| number.is_finite() && *number >= 0.0;
        self.check(|text| {
            text.parse().ok().filter(valid).ok_or_else(|| {
                format!(
                    "`{}` takes a number such as 10 or 2.5, not {text:?}",
                    self.key
                )
            })
        })
    }

    pub fn duration(&self) -> Result<Duration, Error> {
        self.check(parse_duration)
    }

    pub fn choice<T: Copy + Into<&'static str>>(&self, choices: &[T]) -> Result<T, Error> {
        self.check(|word| {
            one_of(
                if self.key == "columns" {
                    "column"
                } else {
                    &self.key
                },
                word,
                choices,
                |&choice| choice.into(),
            )
            .copied()
        })
    }
}

/// `90s`, `2h 30m` or `7d`. A bare number counts in seconds.
pub fn parse_duration(text: &str) -> Result<Duration, String> {
    const MAX: Duration = Duration::from_secs(10 * 366 * 86_400);
    let seconds = text
        .trim()
        .parse()
        .ok()
        .and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    let duration = seconds.or_else(|| humantime::parse_duration(&text.trim().to_lowercase()).ok());
    duration.filter(|&duration| duration <= MAX).ok_or_else(|| {
        format!("{text:?} is not a duration of up to ten years. Write it like 30s, 10m, 2h or 7d")
    })
}
