//! Colours and styles: how they are written, and what a terminal can show of them.

use ratatui::style::{Color, Modifier, Style};

/// Values of `TERM` for terminals without colour.
const COLORLESS_TERMS: [&str; 3] = ["dumb", "vt100", "vt220"];
/// Parts of `TERM` that show a terminal to have 256 colours at least.
const SIGNS_OF_256: [&str; 6] = ["256", "kitty", "alacritty", "ghostty", "foot", "wezterm"];

/// The sixteen colours, by their ANSI numbers.
const NAMED: [Color; 16] = [
    Color::Black,
    Color::Red,
    Color::Green,
    Color::Yellow,
    Color::Blue,
    Color::Magenta,
    Color::Cyan,
    Color::Gray,
    Color::DarkGray,
    Color::LightRed,
    Color::LightGreen,
    Color::LightYellow,
    Color::LightBlue,
    Color::LightMagenta,
    Color::LightCyan,
    Color::White,
];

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

        let is_colorless =
            !variable("NO_COLOR").is_empty() || COLORLESS_TERMS.contains(&term.as_str());
        let has_true_color = matches!(variable("COLORTERM").as_str(), "truecolor" | "24bit")
            || term.ends_with("direct");

        if is_colorless {
            Self::None
        } else if has_true_color {
            Self::Full
        } else if SIGNS_OF_256.iter().any(|sign| term.contains(sign)) {
            Self::Indexed
        } else {
            Self::Sixteen
        }
    }

    /// The nearest colour that the terminal has.
    pub fn fit(self, color: Color) -> Color {
        if self == Self::None {
            return Color::Reset;
        }

        let exact = match color {
            Color::Rgb(red, green, blue) => anstyle::RgbColor(red, green, blue).into(),
            Color::Indexed(index) => anstyle::Ansi256Color(index).into(),
            named => return named,
        };
        match self {
            Self::Indexed => Color::Indexed(anstyle_lossy::color_to_xterm(exact).0),
            Self::Sixteen => {
                let nearest = anstyle_lossy::color_to_ansi(exact, anstyle_lossy::palette::VGA);
                NAMED[nearest as usize]
            }
            Self::Full | Self::None => color,
        }
    }
}

/// Reads a style such as `bold #ffffff on blue`.
pub(super) fn parse_style(text: &str) -> Result<Style, String> {
    let mut style = Style::new();
    let mut is_background = false;

    for word in text.to_lowercase().split_whitespace() {
        style = match word {
            "bold" => style.add_modifier(Modifier::BOLD),
            "dim" => style.add_modifier(Modifier::DIM),
            "italic" => style.add_modifier(Modifier::ITALIC),
            "underline" => style.add_modifier(Modifier::UNDERLINED),
            "reverse" => style.add_modifier(Modifier::REVERSED),
            "on" => style,
            color if is_background => style.bg(parse_color(color)?),
            color => style.fg(parse_color(color)?),
        };
        is_background = word == "on";
    }
    Ok(style)
}

pub(super) fn parse_color(word: &str) -> Result<Color, String> {
    word.parse().map_err(|_| {
        format!(
            "unknown colour `{word}`. Valid: #rrggbb, 0 to 255, reset, black, red, green, yellow, \
             blue, magenta, cyan, gray, darkgray, white, and lightred to lightcyan. \
             A style may add bold, dim, italic, underline, reverse and `on COLOUR`"
        )
    })
}
