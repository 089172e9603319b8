//! Themes: a style for each role, from a built-in file or from the user's on top of one.

use super::{
    color::{Colors, parse_style},
    document::{Document, Error, Item},
};
use crate::model::one_of;
use ratatui::style::Style;
use std::path::{Path, PathBuf};
use strum::{EnumCount, VariantArray};

/// The name and the text of each built-in theme.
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

/// The built-in themes that are kept on a terminal with sixteen colours.
const GOOD_IN_SIXTEEN: [&str; 2] = ["mono", "colorblind"];

/// What a piece of text is for, which decides its style.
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
        let mut names: Vec<_> = BUILT_IN.iter().map(|&(name, _)| name.to_owned()).collect();

        let mut own = own_names(config);
        own.retain(|name| !names.contains(name));
        own.sort();

        names.extend(own);
        names
    }

    /// The proper spelling of a theme's name.
    pub fn find(name: &str, config: &Path) -> Result<String, String> {
        one_of("theme", name, &Self::names(config), String::as_str).cloned()
    }

    pub fn load(name: &str, config: &Path, colors: Colors) -> Result<Self, Error> {
        let name = Self::find(name, config).map_err(Error)?;
        let file = own_folder(config).join(format!("{name}.toml"));
        let is_own = file.is_file();
        let theme = if is_own {
            Self::read(&Document::open(&file)?, Some(&name))?
        } else {
            Self::built_in(&name)?
        };

        let is_kept_in_sixteen = is_own || GOOD_IN_SIXTEEN.contains(&name.as_str());
        let styles = match colors {
            Colors::None => Self::built_in("mono")?.styles,
            // Mid-tones would all turn grey, and the terminal's own palette suits its background.
            Colors::Sixteen if !is_kept_in_sixteen => Self::built_in("ansi")?.styles,
            _ => theme.styles,
        };
        Ok(Self { name, styles })
    }

    pub fn built_in(name: &str) -> Result<Self, Error> {
        let &(name, text) =
            one_of("built-in theme", name, &BUILT_IN, |(name, _)| name).map_err(Error)?;
        let theme = Self::read(&Document::new(name.into(), text), None)?;

        Ok(Self {
            name: name.to_owned(),
            ..theme
        })
    }

    /// `own_name` is the name of a user's theme, and `None` for a built-in one.
    fn read(document: &Document, own_name: Option<&str>) -> Result<Self, Error> {
        let mut keys: Vec<&str> = Role::VARIANTS.iter().map(Into::into).collect();
        keys.push("extends");

        let root = document.parse()?;
        let items = document.root(&root).fields(&keys)?;

        let mut theme = Self::base(&items, own_name)?;
        for item in &items {
            let role = Role::VARIANTS
                .iter()
                .find(|&role| <&str>::from(role) == item.key);
            if let Some(&role) = role {
                theme.styles[role as usize] = item.check(parse_style)?;
            }
        }
        Ok(theme)
    }

    /// The theme that a file overlays: the one that it extends. Without that, a user's file
    /// overlays the built-in theme of its own name, or else the default.
    fn base(items: &[Item], own_name: Option<&str>) -> Result<Self, Error> {
        if let Some(extends) = items.iter().find(|item| item.key == "extends") {
            return extends.check(|name| Self::built_in(name).map_err(|error| error.0));
        }

        match own_name {
            Some(name) => Self::built_in(name).or_else(|_| Self::built_in("default")),
            None => Ok(Self {
                name: String::new(),
                styles: Default::default(),
            }),
        }
    }
}

/// Where the user's themes lie.
fn own_folder(config: &Path) -> PathBuf {
    config.with_file_name("themes")
}

fn own_names(config: &Path) -> Vec<String> {
    let Ok(files) = std::fs::read_dir(own_folder(config)) else {
        return Vec::new();
    };

    files
        .flatten()
        .filter_map(|file| Some(file.file_name().to_str()?.strip_suffix(".toml")?.to_owned()))
        .collect()
}
