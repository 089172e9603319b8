//! Who gets a key, a paste or a click.

use super::{
    App, Drawn, Effect, KeyPress, Overlay, Pane, Sort, View, Zone, overlay::edit,
    typed_filter::TypedFilter,
};
use crate::{
    config::{Key, Role, Section, Verb},
    model::Filter,
};
use crossterm::event::{KeyCode, MouseButton, MouseEvent, MouseEventKind};
use std::time::Instant;
use tui_input::InputRequest;

impl App {
    pub fn on_key(&mut self, press: KeyPress) {
        self.last_key = self.now;
        if press.key == Key::INTERRUPT {
            return self.effects.push(Effect::Quit);
        }
        if !self.prompts.is_empty() {
            return self.prompt_key(press.key);
        }

        self.deferred.push_back(press);
        self.take_deferred_keys();
    }

    /// Deals with keys in their order, up to one that picks a job: that must see the rows that those before it asked for.
    pub(super) fn take_deferred_keys(&mut self) {
        while let Some(&press) = self
            .deferred
            .front()
            .filter(|press| !self.must_wait(press.key))
        {
            self.deferred.pop_front();
            self.take_key(press);
        }
    }

    fn must_wait(&self, key: Key) -> bool {
        let picks = |verb: Verb| {
            matches!(
                verb.section(),
                Section::Jobs | Section::Actions | Section::Logs | Section::Moving
            )
        };
        self.typing.is_none()
            && self.overlays.is_empty()
            && !self.is_indexed()
            && self.config.keys.verb(key).is_some_and(picks)
    }

    fn take_key(&mut self, press: KeyPress) {
        let is_deliberate = self.haste.is_deliberate(press);
        // That was the answer to the key before.
        self.toast.take_if(|toast| toast.role == Role::Waiting);

        if self.typing.is_some() {
            self.typing_key(press.key);
        } else if !self.dialog_key(press.key, is_deliberate)
            && let Some(verb) = self.config.keys.verb(press.key)
        {
            self.perform(verb);
        }
        self.settle();
    }

    /// Takes the measures of a frame, which reached the terminal `at` that time.
    pub fn on_drawn(&mut self, drawn: Drawn, at: Instant) {
        self.haste.dialog_shown = if drawn.confirm_shown {
            self.haste.dialog_shown.or(Some(at))
        } else {
            None
        };
        self.drawn = drawn;
    }

    /// Whether the rows are those of the query. Which node's jobs are listed moves no row.
    fn is_indexed(&self) -> bool {
        self.index.query
            == super::Query {
                node: self.index.query.node.clone(),
                ..self.query.clone()
            }
    }

    /// Brings what follows from the cursors up to date.
    pub(super) fn settle(&mut self) {
        if self.view == View::Overview && matches!(self.focus, Pane::Jobs | Pane::Gpus) {
            self.focus = self.main_pane();
        }

        self.query.node = self
            .selected_node()
            .filter(|_| self.view == View::Nodes)
            .map(|(host, node)| (*host, node.name.clone()));
        self.sync_side_log();
    }

    fn prompt_key(&mut self, key: Key) {
        match key.code {
            KeyCode::Enter if self.answer.value().is_empty() => {}
            KeyCode::Enter => {
                _ = self
                    .prompts
                    .pop_front()
                    .map(|prompt| prompt.reply.send(self.answer.value_and_reset()))
            }
            KeyCode::Esc => {
                self.prompts.pop_front();
                self.answer.reset();
            }
            _ => edit(&mut self.answer, key),
        }
    }

    fn typing_key(&mut self, key: Key) {
        let Some(mut input) = self.typing.take() else {
            return;
        };
        let ends = matches!(key.code, KeyCode::Enter | KeyCode::Esc);
        match key.code {
            KeyCode::Esc => input.reset(),
            KeyCode::Up | KeyCode::Down if self.overlays.is_empty() => {
                _ = self.move_cursor(if key.code == KeyCode::Up {
                    Verb::Up
                } else {
                    Verb::Down
                })
            }
            _ => edit(&mut input, key),
        }
        self.apply_typed(input.value().to_owned(), ends);
        self.typing = (!ends).then_some(input);
    }

    fn apply_typed(&mut self, text: String, ends: bool) {
        let Some(Overlay::Log(log)) = self.overlays.last_mut() else {
            return self.set_filter(self.focus, text);
        };
        log.search = text.to_lowercase();
        if ends && !text.is_empty() && !log.find(false) {
            self.say(Role::Waiting, "no match");
        }
    }

    pub fn set_filter(&mut self, pane: Pane, text: String) {
        let (pane, filter) = (
            pane.filtered_as(),
            Filter::parse(&text, &self.config.filters),
        );
        self.query.filters[pane] = TypedFilter::new(text.clone(), &self.config);
        self.filter_texts[pane] = (text, filter.err());
    }

    /// Pasted text is only ever text: it goes into a field, or nowhere.
    pub fn on_paste(&mut self, text: &str) {
        let field = match self.overlays.last_mut() {
            _ if !self.prompts.is_empty() => Some(&mut self.answer),
            Some(Overlay::Ask { input, .. } | Overlay::Palette { input, .. }) => Some(input),
            _ => self.typing.as_mut(),
        };
        let Some(field) = field else { return };
        text.chars()
            .filter(|c| !c.is_control())
            .take(1000)
            .for_each(|c| _ = field.handle(InputRequest::InsertChar(c)));
        if let Some(text) = self.typing.as_ref().map(|input| input.value().to_owned()) {
            self.apply_typed(text, false);
        }
    }

    pub fn on_mouse(&mut self, event: MouseEvent) {
        self.last_key = self.now;
        if !self.prompts.is_empty()
            || matches!(
                self.overlays.last(),
                Some(Overlay::Confirm { .. } | Overlay::Ask { .. } | Overlay::Palette { .. })
            )
        {
            return;
        }
        let under = self
            .drawn
            .zones
            .iter()
            .rev()
            .find(|(area, _)| area.contains((event.column, event.row).into()))
            .copied();
        match (event.kind, under) {
            (MouseEventKind::ScrollUp | MouseEventKind::ScrollDown, _) => {
                if let (Some((_, Zone::Rows(pane, _) | Zone::Pane(pane))), true) =
                    (under, self.overlays.is_empty())
                {
                    self.focus = pane;
                }
                (0..3).for_each(|_| {
                    self.perform(if event.kind == MouseEventKind::ScrollUp {
                        Verb::Up
                    } else {
                        Verb::Down
                    })
                });
            }
            (MouseEventKind::Down(MouseButton::Left), Some((_, Zone::Verb(verb)))) => {
                self.perform(verb)
            }
            (MouseEventKind::Down(MouseButton::Left), Some((area, zone)))
                if self.overlays.is_empty() =>
            {
                self.click(zone, event.column - area.x, event.row - area.y)
            }
            _ => {}
        }
        self.settle();
    }

    fn click(&mut self, zone: Zone, x: u16, y: u16) {
        match zone {
            Zone::Pane(pane) if self.view == View::Overview && pane != self.main_pane() => {
                self.show(pane.home())
            }
            Zone::Pane(pane) => self.focus = pane,
            Zone::Rows(pane, first) => {
                self.focus = pane;
                self.place_cursor(pane, first + usize::from(y));
            }
            Zone::Nodes { first, width } => {
                self.place_cursor(Pane::Nodes, first + usize::from(x / width))
            }
            Zone::Heading(column) => {
                self.focus = self.view.panes()[0];
                self.change_sort(|sort| Sort {
                    column,
                    reversed: sort.column == column && !sort.reversed,
                });
            }
            Zone::Verb(_) => {}
        }
    }
}
