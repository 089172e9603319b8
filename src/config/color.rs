//! Colours and styles: how they are written, and what a terminal can show of them.

use ratatui::style::{Color, Modifier, Style};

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

/// `bold #ffffff on blue`.
pub(super) fn parse_style(text: &str) -> Result<Style, String> {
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
