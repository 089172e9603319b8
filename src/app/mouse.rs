//! Who gets a click or a turn of the wheel. Both go by the zones of the last frame.

use super::{App, dialogs::Modal, drawn::Zone, movement::Movement, shared::Shared};
use crate::config::{Role, Verb};
use crossterm::event::{MouseButton, MouseEvent, MouseEventKind};
use ratatui::layout::Position;
use std::time::{Duration, Instant};

const LINES_PER_NOTCH: usize = 3;
/// A click that comes sooner than this after the view has moved was aimed at where it was.
const REACTION_TIME: Duration = Duration::from_millis(400);

impl App {
    pub fn on_mouse(&mut self, event: MouseEvent, at: Instant) {
        self.keyboard.last_used = self.shared.now;
        self.keyboard.just_closed = None;

        if self.logins.is_open() {
            return;
        }

        let position = Position::new(event.column, event.row);
        let dialog = self.dialogs.last_mut();
        if let Some(modal) = dialog.and_then(|dialog| dialog.get_mut().as_modal()) {
            use_in_modal(modal, event.kind, position, &self.shared);
            return self.settle_modal();
        }

        match event.kind {
            MouseEventKind::ScrollUp => self.turn_wheel(position, Verb::Up),
            MouseEventKind::ScrollDown => self.turn_wheel(position, Verb::Down),
            MouseEventKind::Down(MouseButton::Left) => self.click(position, at),
            _ => {}
        }

        self.settle();
    }

    fn turn_wheel(&mut self, position: Position, verb: Verb) {
        // A filter that is being typed keeps its pane.
        let may_move_focus = self.dialogs.is_empty() && self.input_line.is_none();

        if may_move_focus
            && let Some((_, Zone::Rows { pane, .. } | Zone::Pane(pane))) =
                self.shared.drawn.zone_at(position)
        {
            self.view_mut().focus(pane);
        }

        for _ in 0..LINES_PER_NOTCH {
            self.perform(verb);
        }
    }

    fn click(&mut self, position: Position, at: Instant) {
        let Some((area, zone)) = self.shared.drawn.zone_at(position) else {
            return;
        };

        let has_just_shifted = self
            .shifted_at
            .is_some_and(|shifted| at < shifted + REACTION_TIME);
        // The tabs and the hints keep their lines.
        if has_just_shifted && !matches!(zone, Zone::Verb(_)) {
            self.shared
                .say(Role::Waiting, "the rows had just moved. Click again");
            return;
        }

        match zone {
            Zone::Verb(verb) => self.perform(verb),
            Zone::Concern(place) => {
                let topic = self.shared.drawn.concerns[place].clone();
                self.jump_to(&topic);
            }
            // Its form has closed since.
            Zone::Field(_) => {}
            // The rest lie under the dialog.
            _ if !self.dialogs.is_empty() => {}
            Zone::Pane(pane) => {
                let view = self.views.get_mut(self.shared.view);
                view.on_click(pane, &mut self.shared);
            }
            Zone::Rows { pane, first } => {
                self.view_mut().focus(pane);
                self.place_cursor(first + usize::from(position.y - area.y));
            }
            Zone::Cells { first, width } => {
                self.place_cursor(first + usize::from((position.x - area.x) / width));
            }
            Zone::Heading { pane, column } => {
                self.view_mut().focus(pane);
                self.focused_view_mut().on_heading_click(column);
            }
        }
    }

    fn place_cursor(&mut self, row: usize) {
        if let Some(table) = self.focused_view_mut().table_mut() {
            table.place_cursor(row);
        }
    }
}

fn use_in_modal(modal: &mut dyn Modal, kind: MouseEventKind, position: Position, shared: &Shared) {
    match (kind, shared.drawn.zone_at(position)) {
        (MouseEventKind::ScrollUp, _) => modal.on_wheel(Movement::Up, shared),
        (MouseEventKind::ScrollDown, _) => modal.on_wheel(Movement::Down, shared),
        (MouseEventKind::Down(MouseButton::Left), Some((_, Zone::Field(field)))) => {
            modal.on_field_click(field);
        }
        _ => {}
    }
}
