//! A theme, fitted to what the terminal can show.

use crate::{
    config::{Colors, Role, Theme},
    model::text,
};
use ratatui::{
    buffer::Buffer,
    style::{Color, Style},
    text::Span,
};
use strum::VariantArray;

pub struct Look {
    pub name: String,
    /// One for each role.
    styles: Vec<Style>,
    colors: Colors,
    ascii: bool,
}

impl Look {
    pub fn new(theme: &Theme, colors: Colors, ascii: bool) -> Self {
        let mut look = Self {
            name: theme.name.clone(),
            styles: Vec::new(),
            colors,
            ascii,
        };
        look.styles = Role::VARIANTS
            .iter()
            .map(|&role| look.fit(theme[role]))
            .collect();
        look
    }

    #[cfg(test)]
    pub fn plain() -> Self {
        Self::new(&Theme::built_in("mono").unwrap(), Colors::None, false)
    }

    /// Whether the terminal can show only ASCII. Single glyphs need not ask, as [`Self::finish`]
    /// replaces them.
    pub fn is_ascii(&self) -> bool {
        self.ascii
    }

    pub fn style(&self, role: Role) -> Style {
        self.styles[role as usize]
    }

    /// Fits a style to the terminal. Colours from outside the theme, a host's or a log's, need it.
    pub fn fit(&self, style: Style) -> Style {
        Style {
            fg: self.fit_color(style.fg),
            bg: self.fit_color(style.bg),
            ..style
        }
    }

    fn fit_color(&self, color: Option<Color>) -> Option<Color> {
        let fitted = self.colors.fit(color?);
        (fitted != Color::Reset).then_some(fitted)
    }

    /// All text reaches the screen through here, and is made safe on the way.
    pub fn span(&self, words: impl AsRef<str>, role: Role) -> Span<'static> {
        // Plain text keeps whatever lies behind it.
        let style = if role == Role::Text {
            Style::new()
        } else {
            self.style(role)
        };
        Span::styled(text::clean(words.as_ref()).into_owned(), style)
    }

    /// Replaces the glyphs of a finished frame, if the terminal can show only ASCII.
    pub(super) fn finish(&self, buffer: &mut Buffer) {
        if !self.ascii {
            return;
        }

        for cell in &mut buffer.content {
            if !cell.symbol().is_ascii() {
                let glyph = cell.symbol().chars().next().unwrap_or('?');
                cell.set_char(ascii(glyph));
            }
        }
    }
}

/// What stands in for `glyph` in ASCII. No two glyphs of one legend become the same.
fn ascii(glyph: char) -> char {
    match glyph {
        '╭' | '╮' | '╰' | '╯' | '▌' => '+',
        '─' | '–' | '▂' => '-',
        '│' | '└' | '├' => '|',
        '┤' => '+',
        '█' | '■' | '━' | '▇' => '#',
        '▓' | '▆' | '▣' => '%',
        '▒' | '▄' | '▅' | '≈' => '=',
        '░' | '▃' => ':',
        '·' | '▁' => '.',
        '□' | '○' => 'o',
        '●' => '*',
        '◆' => '@',
        '◐' | '…' | '≤' => '~',
        '◌' => '_',
        '×' | '✕' | '✗' => 'x',
        '▸' | '▶' | '›' | '→' | '⇥' | '≥' => '>',
        '←' | '⇤' => '<',
        '↵' => '\\',
        '⇄' => '=',
        '▾' | '↓' => 'v',
        '↑' => '^',
        '▲' => '!',
        '°' => ' ',
        '⁰' => '0',
        '¹' => '1',
        '²' => '2',
        '³' => '3',
        '⁴' => '4',
        '⁵' => '5',
        '⁶' => '6',
        '⁷' => '7',
        '⁸' => '8',
        '⁹' => '9',
        '•' => '*',
        _ => '?',
    }
}
