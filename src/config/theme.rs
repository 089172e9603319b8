//! Themes: a style for each role, from a built-in file or from the user's on top of one.

use super::{
    color::{Colors, parse_style},
    document::{Document, Error},
};
use crate::model::one_of;
use ratatui::style::Style;
use std::path::{Path, PathBuf};
use strum::{EnumCount, VariantArray};

const BUILT_IN: [(&str, &str); 9] = [
    ("default", include_str!("../../themes/default.toml")),
    ("light", include_str!("../../themes/light.toml")),
    ("colorblind", include_str!("../../themes/colorblind.toml")),
    ("mono", include_str!("../../themes/mono.toml")),
    ("ansi", include_str!("../../themes/ansi.toml")),
    ("catppuccin", include_str!("../../themes/catppuccin.toml")),
    ("dracula", include_str!("../../themes/dracula.toml")),
    ("gruvbox", include_str!("../../themes/gruvbox.toml")),
    ("nord", include_str!("../../themes/nord.toml")),
];

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::IntoStaticStr, VariantArray, EnumCount)]
#[strum(serialize_all = "snake_case")]
pub enum Role {
    Text,
    Muted,
    Accent,
    Title,
    Heading,
    Border,
    Focus,
    Cursor,
    Mark,
    Track,
    Good,
    Busy,
    Waiting,
    Held,
    Warning,
    Bad,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Theme {
    pub name: String,
    styles: [Style; Role::COUNT],
}

impl std::ops::Index<Role> for Theme {
    type Output = Style;

    fn index(&self, role: Role) -> &Style {
        &self.styles[role as usize]
    }
}

impl Theme {
    /// The built-in themes, then those in `themes/` beside the config file.
    pub fn names(config: &Path) -> Vec<String> {
        let files = std::fs::read_dir(config.with_file_name("themes"))
            .into_iter()
            .flatten()
            .flatten();
        let mut own: Vec<_> = files
            .filter_map(|file| Some(file.file_name().to_str()?.strip_suffix(".toml")?.to_owned()))
            .collect();
        own.retain(|name| BUILT_IN.iter().all(|(built_in, _)| built_in != name));
        own.sort();
        BUILT_IN
            .iter()
            .map(|(name, _)| (*name).to_owned())
            .chain(own)
            .collect()
    }

    /// The proper spelling of a theme's name.
    pub fn find(name: &str, config: &Path) -> Result<String, String> {
        one_of("theme", name, &Self::names(config), String::as_str).cloned()
    }

    pub fn load(name: &str, config: &Path, colors: Colors) -> Result<Self, Error> {
        let name = Self::find(name, config).map_err(Error)?;
        let file: PathBuf = config.with_file_name("themes").join(format!("{name}.toml"));
        let theme = if file.is_file() {
            Self::read(&Document::open(&file)?, Some(&name))?
        } else {
            Self::built_in(&name)?
        };
        let styles = match colors {
            Colors::None => Self::built_in("mono")?.styles,
            // Mid-tones would all turn grey, and the terminal's own palette suits its background.
            Colors::Sixteen
                if !file.is_file() && !["mono", "colorblind"].contains(&name.as_str()) =>
            {
                Self::built_in("ansi")?.styles
            }
            _ => theme.styles,
        };
        Ok(Self { name, styles })
    }

    pub fn built_in(name: &str) -> Result<Self, Error> {
        let (name, text) =
            one_of("built-in theme", name, &BUILT_IN, |(name, _)| name).map_err(Error)?;
        Ok(Self {
            name: (*name).to_owned(),
            ..Self::read(&Document::new(name.into(), text), None)?
        })
    }

    /// A user's file, called `own`, overlays the theme that it extends, else its built-in namesake, else the default.
    fn read(document: &Document, own: Option<&str>) -> Result<Self, Error> {
        let keys: Vec<&str> = Role::VARIANTS
            .iter()
            .map(Into::into)
            .chain(["extends"])
            .collect();
        let root = document.parse()?;
        let items = document.root(&root).fields(&keys)?;
        let mut theme = match (items.iter().find(|item| item.key == "extends"), own) {
            (Some(base), _) => base.check(|name| Self::built_in(name).map_err(|error| error.0))?,
            (None, Some(name)) => Self::built_in(name).or_else(|_| Self::built_in("default"))?,
            (None, None) => Self {
                name: String::new(),
                styles: Default::default(),
            },
        };
        for item in &items {
            if let Some(&role) = Role::VARIANTS
                .iter()
                .find(|&role| <&str>::from(role) == item.key)
            {
                theme.styles[role as usize] = item.check(parse_style)?;
            }
        }
        Ok(theme)
    }
}
