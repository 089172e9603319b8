//! A theme, fitted to what the terminal can show.

use crate::{
    config::{Colors, Role, Theme},
    model::text,
};
use ratatui::{buffer::Buffer, style::Style, text::Span};
use strum::VariantArray;

pub struct Look {
    pub name: String,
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

    pub fn style(&self, role: Role) -> Style {
        self.styles[role as usize]
    }

    /// For colours from outside the theme: a host's, or a log's.
    pub fn fit(&self, style: Style) -> Style {
        let fit = |color: Option<_>| {
            color
                .map(|color| self.colors.fit(color))
                .filter(|&color| color != ratatui::style::Color::Reset)
        };
        Style {
            fg: fit(style.fg),
            bg: fit(style.bg),
            ..style
        }
    }

    /// All text reaches the screen through here, and is made safe on the way.
    pub fn span(&self, words: impl AsRef<str>, role: Role) -> Span<'static> {
        // Plain text keeps whatever lies behind it.
        Span::styled(
            text::clean(words.as_ref()).into_owned(),
            if role == Role::Text {
                Style::new()
            } else {
                self.style(role)
            },
        )
    }

    pub(super) fn finish(&self, buffer: &mut Buffer) {
        for cell in buffer
            .content
            .iter_mut()
            .filter(|cell| self.ascii && !cell.symbol().is_ascii())
        {
            let symbol = ascii(cell.symbol().chars().next().unwrap_or('?'));
            cell.set_char(symbol);
        }
    }
}

/// No two glyphs of one legend become the same.
fn ascii(glyph: char) -> char {
    match glyph {
        '╭' | '╮' | '╰' | '╯' | '▌' => '+',
        '─' | '–' | '▂' => '-',
        '│' | '└' => '|',
        '█' | '■' | '━' | '▇' => '#',
        '▓' | '▆' | '▣' => '%',
        '▒' | '▄' | '▅' => '=',
        '░' | '▃' => ':',
        '·' | '▁' => '.',
        '□' | '○' => 'o',
        '●' => '*',
        '◐' | '…' | '≤' => '~',
        '◌' => '_',
        '×' | '✕' => 'x',
        '▸' | '›' | '→' => '>',
        '←' => '<',
        '▾' | '↓' => 'v',
        '↑' => '^',
        '▲' => '!',
        '°' => ' ',
        '•' => '*',
        _ => '?',
    }
}
