//! Labelled facts and meters, which are gathered before their panel's width is known.

use crate::{
    config::Role,
    ui::{
        canvas::{Canvas, Spans, cut_short},
        widgets::{gauge, labels::tail},
    },
};
use unicode_width::UnicodeWidthStr;

/// The room for a label and the space after it.
const LABEL_CELLS: usize = 10;
const LONGEST_BAR: usize = 24;
/// No one fact pushes the others out of sight.
const MOST_LINES_OF_A_FACT: usize = 4;
/// More characters than those lines hold. Wrapping a longer text would slow every frame.
const LONGEST_FACT: usize = 1200;

enum Form {
    /// It takes the whole width, and has no label.
    Headline,
    Wrapped,
    /// It keeps its end.
    Path,
    /// A bar of this share, before the text.
    Meter(f64),
}

pub struct Fact {
    pub label: &'static str,
    pub text: String,
    pub role: Role,
    form: Form,
}

#[derive(Default)]
pub struct Facts(pub Vec<Fact>);

/// Adding. A fact with no text is left out.
impl Facts {
    fn push(&mut self, label: &'static str, mut text: String, role: Role, form: Form) {
        if !matches!(form, Form::Path)
            && let Some((end, _)) = text.char_indices().nth(LONGEST_FACT)
        {
            text.truncate(end);
        }

        if !text.trim().is_empty() {
            self.0.push(Fact {
                label,
                text,
                role,
                form,
            });
        }
    }

    pub fn headline(&mut self, text: String, role: Role) {
        self.push("", text, role, Form::Headline);
    }

    pub fn add(&mut self, label: &'static str, text: impl Into<String>, role: Role) {
        self.push(label, text.into(), role, Form::Wrapped);
    }

    pub fn plain(&mut self, label: &'static str, text: impl Into<String>) {
        self.add(label, text, Role::Text);
    }

    pub fn path(&mut self, label: &'static str, path: &str) {
        self.push(label, path.to_owned(), Role::Text, Form::Path);
    }

    /// `role` is that of the bar.
    pub fn meter(&mut self, label: &'static str, share: f64, text: String, role: Role) {
        self.push(label, text, role, Form::Meter(share));
    }
}

impl Facts {
    /// About how many lines they take in `cells`.
    pub fn height(&self, cells: usize) -> usize {
        let of_fact = |fact: &Fact| match fact.form {
            Form::Headline | Form::Wrapped => {
                let room = cells.saturating_sub(fact.label_cells()).max(1);
                fact.text.width().div_ceil(room).min(MOST_LINES_OF_A_FACT)
            }
            Form::Path | Form::Meter(_) => 1,
        };

        self.0.iter().map(of_fact).sum()
    }

    /// As many as fill `height` lines of `cells`.
    pub fn lines(&self, canvas: &Canvas, cells: usize, height: usize) -> Vec<Spans> {
        let bar_cells = self.bar_cells(cells);
        let mut lines = Vec::new();

        for fact in &self.0 {
            if lines.len() >= height {
                break;
            }

            let label_cells = fact.label_cells();
            let values = fact.values(canvas, cells.saturating_sub(label_cells), bar_cells);
            for (index, value) in values.into_iter().enumerate() {
                let label = if index == 0 { fact.label } else { "" };
                let mut line = canvas.text(format!("{label:<label_cells$}"), Role::Muted);
                line.extend(value);
                lines.push(line);
            }
        }
        lines
    }

    /// All bars are as long as the longest text beside one allows.
    fn bar_cells(&self, cells: usize) -> usize {
        let is_meter = |fact: &&Fact| matches!(fact.form, Form::Meter(_));
        let texts = self.0.iter().filter(is_meter).map(|fact| fact.text.width());
        let taken = LABEL_CELLS + texts.max().unwrap_or(0) + 1;

        cells.saturating_sub(taken).min(LONGEST_BAR)
    }
}

impl Fact {
    /// A long label takes what it needs.
    fn label_cells(&self) -> usize {
        match self.form {
            Form::Headline => 0,
            _ => LABEL_CELLS.max(self.label.len() + 1),
        }
    }

    fn values(&self, canvas: &Canvas, cells: usize, bar_cells: usize) -> Vec<Spans> {
        match self.form {
            Form::Path => vec![canvas.text(tail(&self.text, cells), self.role)],
            Form::Meter(share) => {
                let mut spans = Vec::new();
                if bar_cells >= gauge::LEAST_CELLS {
                    spans = gauge::bar(canvas, share, bar_cells, self.role);
                    spans.push(canvas.span(" ", Role::Text));
                }
                spans.push(canvas.span(&self.text, Role::Text));
                vec![spans]
            }
            Form::Headline | Form::Wrapped => self.wrapped(canvas, cells),
        }
    }

    fn wrapped(&self, canvas: &Canvas, cells: usize) -> Vec<Spans> {
        // Wrapping is slow, and most facts need none.
        if self.text.width() <= cells {
            return vec![canvas.text(&self.text, self.role)];
        }

        let mut lines = canvas.wrapped(&self.text, cells, self.role);
        cut_short(
            &mut lines,
            MOST_LINES_OF_A_FACT,
            canvas.span(" …", self.role),
        );
        lines
    }
}
