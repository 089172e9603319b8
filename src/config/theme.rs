//! Themes: a style for each role, from a built-in file or from the user's on top of one.

use super::document::{Document, Error};
use crate::model::one_of;
use ratatui::style::{Color, Modifier, Style};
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

/// What the terminal can show.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Colors {
    None,
    Sixteen,
    Indexed,
    Full,
}

impl Colors {
    pub fn detect() -> Self {
        let variable = |name| std::env::var(name).unwrap_or_default();
        let term = variable("TERM");
        if !variable("NO_COLOR").is_empty() || ["dumb", "vt100", "vt220"].contains(&term.as_str()) {
            Self::None
        } else if ["truecolor", "24bit"].contains(&variable("COLORTERM").as_str())
            || term.ends_with("direct")
        {
            Self::Full
        } else if ["256", "kitty", "alacritty", "ghostty", "foot", "wezterm"]
            .iter()
            .any(|sign| term.contains(sign))
        {
            Self::Indexed
        } else {
            Self::Sixteen
        }
    }

    /// The nearest colour that the terminal has.
    pub fn fit(self, color: Color) -> Color {
        use Color::*;
        const NAMED: [Color; 16] = [
            Black,
            Red,
            Green,
            Yellow,
            Blue,
            Magenta,
            Cyan,
            Gray,
            DarkGray,
            LightRed,
            LightGreen,
            LightYellow,
            LightBlue,
            LightMagenta,
            LightCyan,
            White,
        ];
        let exact = match color {
            _ if self == Self::None => return Reset,
            Rgb(red, green, blue) => anstyle::RgbColor(red, green, blue).into(),
            Indexed(index) => anstyle::Ansi256Color(index).into(),
            named => return named,
        };
        match self {
            Self::Indexed => Indexed(anstyle_lossy::color_to_xterm(exact).0),
            Self::Sixteen => {
                NAMED[anstyle_lossy::color_to_ansi(exact, anstyle_lossy::palette::VGA) as usize]
            }
            Self::Full | Self::None => color,
        }
    }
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

/// `bold #ffffff on blue`.
fn parse_style(text: &str) -> Result<Style, String> {
    let (mut style, mut behind) = (Style::new(), false);
    for word in text.to_lowercase().split_whitespace() {
        style = match word {
            "bold" => style.add_modifier(Modifier::BOLD),
            "dim" => style.add_modifier(Modifier::DIM),
            "italic" => style.add_modifier(Modifier::ITALIC),
            "underline" => style.add_modifier(Modifier::UNDERLINED),
            "reverse" => style.add_modifier(Modifier::REVERSED),
            "on" => style,
            color if behind => style.bg(parse_color(color)?),
            color => style.fg(parse_color(color)?),
        };
        behind = word == "on";
    }
    Ok(style)
}

pub(super) fn parse_color(word: &str) -> Result<Color, String> {
    word.parse().map_err(|_| {
        format!(
            "unknown colour `{word}`. Valid: #rrggbb, 0 to 255, reset, black, red, green, yellow, blue, magenta, cyan, gray, darkgray, white, \
             and lightred to lightcyan. A style may add bold, dim, italic, underline, reverse and `on COLOUR`"
        )
    })
}
