//! What each verb does.

use super::{
    App, DrillDown, Effect, GpuId, Grouping, Overlay, Page, Pane, Parameter, Row, Sort, View,
};
use crate::{
    config::{Role, Section, Verb},
    model::{Action, Document, GpuStatus, HostId, Selection, Signal, text},
    poll::{self, Request},
};
use std::time::Duration;
use strum::VariantArray;
use tui_input::Input;

/// The item after `current`, going round.
fn after<T: PartialEq + Copy>(items: &[T], current: T, distance: usize) -> T {
    let place = items
        .iter()
        .position(|&item| item == current)
        .map_or(0, |place| (place + distance) % items.len());
    items.get(place).copied().unwrap_or(current)
}

impl App {
    pub(super) fn perform(&mut self, verb: Verb) {
        if !self.allows(verb) {
            return self.say(Role::Waiting, "read-only mode: that is switched off");
        }
        if self.overlay_verb(verb) {
            return;
        }
        let on_job_page = matches!(
            self.overlays.last(),
            Some(
                Overlay::Log(_)
                    | Overlay::Page {
                        page: Page::Job { .. } | Page::Gpu(_),
                        ..
                    }
            )
        );
        match verb.section() {
            Section::General => self.general(verb),
            Section::Views if verb != Verb::Zoom && verb != Verb::NextPane => {
                self.change_view(verb)
            }
            Section::Jobs | Section::Actions | Section::Logs if on_job_page => self.on_job(verb),
            _ if !self.overlays.is_empty() || self.move_cursor(verb) => {}
            Section::Views | Section::Moving | Section::Tables => self.on_table(verb),
            Section::Resources => self.on_resource(verb),
            Section::Jobs | Section::Actions | Section::Logs => self.on_row(verb),
        }
    }

    pub(super) fn show(&mut self, view: View) {
        while !self.overlays.is_empty() {
            self.close_overlay();
        }
        if let Some(DrillDown {
            everyone, filter, ..
        }) = self.drill_down.take_if(|_| view != View::Jobs)
        {
            self.query.everyone = everyone;
            self.set_filter(Pane::Jobs, filter);
        }
        (self.view, self.focus, self.zoomed, self.typing) = (view, view.panes()[0], false, None);
    }

    fn change_view(&mut self, verb: Verb) {
        let views = View::VARIANTS;
        self.show(match verb {
            Verb::NextView => after(views, self.view, 1),
            Verb::PreviousView => after(views, self.view, views.len() - 1),
            _ => views
                .iter()
                .copied()
                .find(|view| view.verb() == verb)
                .unwrap_or(self.view),
        });
    }

    fn general(&mut self, verb: Verb) {
        match verb {
            Verb::Refresh => {
                HostId::all()
                    .take(self.hosts.len())
                    .for_each(|host| self.request(host, Request::Refresh));
                self.say(Role::Text, "refreshing");
            }
            Verb::Hosts => {
                let troubled = self
                    .hosts
                    .iter()
                    .position(|host| host.link != poll::Link::Up);
                self.overlays.push(Overlay::Hosts {
                    cursor: troubled.unwrap_or(0),
                });
            }
            Verb::Notices => self.open_page(Page::Journal, None),
            Verb::Help => self.open_page(Page::Help, None),
            Verb::Palette => self.overlays.push(Overlay::Palette {
                input: Input::default(),
                cursor: 0,
            }),
            Verb::Theme => self.effects.push(Effect::NextTheme),
            Verb::Suspend => self.effects.push(Effect::Suspend),
            Verb::Quit => self.effects.push(Effect::Quit),
            _ => {}
        }
    }

    pub(super) fn change_sort(&mut self, change: impl FnOnce(Sort) -> Sort) {
        match self.focus {
            Pane::Jobs => self.query.sort = change(self.query.sort),
            Pane::History => {
                self.query.history_sort = Some(change(self.query.history_sort.unwrap_or_default()))
            }
            _ => self.say(Role::Waiting, "only the job tables can be sorted"),
        }
    }

    fn on_table(&mut self, verb: Verb) {
        let pane = self.focus.filtered_as();
        match verb {
            Verb::NextPane if self.view == View::Overview && self.focus == Pane::Gpus => {
                self.focus = Pane::Pools
            }
            Verb::NextPane => self.focus = after(self.view.panes(), self.focus, 1),
            Verb::Zoom if self.view == View::Overview => self.show(self.focus.home()),
            Verb::Zoom => self.zoomed = !self.zoomed,
            Verb::Filter => {
                if self.view == View::Overview {
                    self.focus = self.main_pane();
                }
                self.typing = Some(Input::new(
                    self.filter_texts[self.focus.filtered_as()].0.clone(),
                ));
            }
            Verb::SavedFilter if self.config.filters.is_empty() => self.say(
                Role::Waiting,
                "no filters are named. Add them under [filters] in the config",
            ),
            Verb::SavedFilter => {
                let names: Vec<_> = self
                    .config
                    .filters
                    .iter()
                    .map(|(name, _)| format!("@{name}"))
                    .chain([String::new()])
                    .collect();
                self.set_filter(
                    pane,
                    after(
                        &names.iter().collect::<Vec<_>>(),
                        &self.filter_texts[pane].0,
                        1,
                    )
                    .clone(),
                );
            }
            Verb::Back if pane == Pane::Jobs && !self.marks.is_empty() => {
                self.marks = Selection::default()
            }
            Verb::Back if self.drill_down.is_some() => self.show(
                self.drill_down
                    .as_ref()
                    .map_or(View::Overview, |drill_down| drill_down.from),
            ),
            Verb::Back if !self.filter_texts[pane].0.is_empty() => {
                self.set_filter(pane, String::new())
            }
            Verb::Back if self.zoomed => self.zoomed = false,
            Verb::Back => self.show(View::Overview),
            Verb::Everyone if pane == Pane::History => self.say(
                Role::Waiting,
                "the history is yours alone here. `hpctop history --all` lists everyone's",
            ),
            Verb::Everyone => self.query.everyone = !self.query.everyone,
            Verb::Sort => {
                let columns = self.drawn.columns.clone();
                self.change_sort(|sort| Sort {
                    column: after(&columns, sort.column, 1),
                    reversed: false,
                });
            }
            Verb::Reverse => self.change_sort(|sort| Sort {
                reversed: !sort.reversed,
                ..sort
            }),
            Verb::Group => {
                self.query.grouping = after(
                    &Grouping::VARIANTS
                        .iter()
                        .copied()
                        .map(Some)
                        .chain([None])
                        .collect::<Vec<_>>(),
                    self.query.grouping,
                    1,
                )
            }
            Verb::Layout if pane == Pane::Nodes => {
                let id = self.identity(pane, self.cursors[pane].row);
                self.node_table = !self.node_table;
                self.follow(pane, id, None);
            }
            Verb::Layout if self.view == View::Gpus => {
                (self.query.idle_only, self.focus) = (!self.query.idle_only, Pane::Gpus)
            }
            Verb::Fold | Verb::Unfold if matches!(pane, Pane::Jobs | Pane::History) => {
                self.fold(verb == Verb::Unfold)
            }
            _ => {}
        }
    }

    fn fold(&mut self, open: bool) {
        let rows = &self.job_table(self.focus).rows;
        let parent = rows
            .iter()
            .take(self.cursors[self.focus].row + 1)
            .rposition(|row| !matches!(row, Row::Job { nested: true, .. }));
        let Some((place, Row::Fold(fold))) = parent.map(|place| (place, &rows[place])) else {
            return;
        };
        let id = fold.id.clone();
        if open {
            self.query.open.insert(id);
        } else {
            self.query.open.remove(&id);
            self.place_cursor(self.focus, place);
        }
    }

    fn on_row(&mut self, verb: Verb) {
        let row = self.cursors[self.focus].row;
        match (verb, self.focus) {
            (Verb::Details, pane) if self.view == View::Overview && pane != self.main_pane() => {
                self.show(pane.home())
            }
            (Verb::Details, Pane::Pools) => self.on_resource(Verb::Take),
            (Verb::Details, Pane::Gpus) => {
                if let Some((host, gpu)) = self.index.gpus.device(row) {
                    self.open_page(Page::Gpu(GpuId::of(host, gpu)), None);
                }
            }
            (Verb::Details, Pane::Nodes) => self.list_jobs(
                self.selected_node()
                    .map(|(host, node)| (*host, format!("node:{}", node.name))),
            ),
            (Verb::Details, Pane::Queues) => {
                let queue = self.index.queues.get(row).and_then(|&(host, place)| {
                    Some((
                        host,
                        format!(
                            "queue:{}",
                            self.index.hosts[host].queues.value.as_ref()?.list[place].name
                        ),
                    ))
                });
                self.list_jobs(queue);
            }
            (Verb::Details, Pane::Jobs | Pane::History) if self.subject().is_none() => self
                .fold(!matches!(self.selected_row(self.focus), Some(Row::Fold(fold)) if fold.open)),
            (Verb::Mark, Pane::Jobs) => self.toggle_mark(),
            (Verb::MarkAll, Pane::Jobs) => self.mark_all(),
            (Verb::SideLog, Pane::Jobs) if !self.drawn.has_room_for_log => self.say(
                Role::Waiting,
                "the terminal is too narrow for a log beside the table",
            ),
            (Verb::SideLog, Pane::Jobs) => {
                self.wants_side_log = !self.wants_side_log || self.view != View::Jobs;
                self.show(View::Jobs);
            }
            _ => self.on_job(verb),
        }
    }

    fn list_jobs(&mut self, term: Option<(HostId, String)>) {
        if let Some((host, term)) = term {
            let (everyone, filter) = (
                std::mem::replace(&mut self.query.everyone, true),
                self.filter_texts[Pane::Jobs].0.clone(),
            );
            self.drill_down = Some(DrillDown {
                from: self.view,
                everyone,
                filter,
            });
            self.set_filter(
                Pane::Jobs,
                format!("host:{} {term}", self.hosts[host].name()),
            );
            self.show(View::Jobs);
        }
    }

    /// The row under the cursor, if a job table has the keys.
    fn table_row(&self) -> Option<&Row> {
        self.selected_row(self.focus).filter(|_| {
            self.overlays.is_empty() && matches!(self.focus, Pane::Jobs | Pane::History)
        })
    }

    fn on_job(&mut self, verb: Verb) {
        let asking = match verb {
            Verb::Signal => Some((Parameter::Signal, Action::Signal(Signal::Usr1))),
            Verb::TimeLimit => Some((Parameter::TimeLimit, Action::TimeLimit(0))),
            _ => None,
        };
        if let Some(action) = verb.action().or(asking.map(|(_, action)| action)) {
            return match (self.prepare(action), asking) {
                (Some(confirm), Some((parameter, _))) => self.overlays.push(Overlay::Ask {
                    parameter,
                    confirm,
                    input: Input::default(),
                    error: None,
                }),
                (Some(confirm), None) => self.open_confirm(confirm),
                (None, _) => {}
            };
        }
        let Some((host, job)) = self.subject() else {
            return self.say(Role::Waiting, "no job is selected");
        };
        match verb {
            Verb::Details => {
                let ticket = self.ask(host, poll::Inquiry::Details(job.clone()));
                let is_array = self.table_row().is_some_and(Row::is_whole_array);
                self.open_page(
                    Page::Job {
                        host,
                        job,
                        job_info: None,
                        is_array,
                    },
                    Some((host, ticket)),
                );
            }
            Verb::Record | Verb::Script => {
                let (which, what) = if verb == Verb::Record {
                    (Document::Record, "Record")
                } else {
                    (Document::Script, "Script")
                };
                let ticket = self.ask(host, poll::Inquiry::Document(job.clone(), which));
                self.open_page(
                    Page::Text {
                        title: format!("{what} of {} on {}", job.id, self.hosts[host].name()),
                        text: None,
                    },
                    Some((host, ticket)),
                );
            }
            Verb::Log => {
                let log = self.start_log(host, job, false, Duration::ZERO);
                self.overlays.push(Overlay::Log(log));
            }
            Verb::CopyId => self.copy(
                self.table_row()
                    .map_or(job.id.to_string(), |row| row.id().name().to_owned()),
            ),
            Verb::Shell if self.demo => {
                self.say(Role::Waiting, "the demo has no machine to open a shell on")
            }
            Verb::CopyPath | Verb::Shell => {
                self.pending_verb = Some((self.ask(host, poll::Inquiry::Details(job)), verb))
            }
            _ => {}
        }
    }

    pub(super) fn copy(&mut self, words: String) {
        let words = text::clean(&words).into_owned();
        self.say(Role::Good, format!("copied: {words}"));
        self.effects.push(Effect::Copy(words));
    }

    fn on_resource(&mut self, verb: Verb) {
        let (index, row) = (self.index.clone(), self.cursors[self.focus].row);
        let gpu = match self.focus {
            Pane::Pools if self.view == View::Gpus => index
                .gpus
                .pool(row)
                .map(|(host, pool, gpu)| (host, gpu, Some(pool.queue.as_str()), pool.best.0 > 0)),
            Pane::Gpus => index
                .gpus
                .device(row)
                .map(|(host, gpu)| (host, gpu, None, gpu.status == GpuStatus::Free)),
            _ => None,
        };
        match (
            verb,
            gpu,
            index.quotas.get(row).filter(|_| self.view == View::Quotas),
        ) {
            (Verb::Take, Some((host, gpu, queue, free)), _) if free || gpu.scheduled => {
                let (snapshot, wait) = (
                    &index.hosts[host],
                    if free {
                        ""
                    } else {
                        " None is free now, so it would wait."
                    },
                );
                let line = snapshot.request_line(gpu, queue, 1);
                let text = format!(
                    "{line}\n\nRun it on {}; hpctop does not.{wait}",
                    snapshot.name()
                );
                self.open_page(
                    Page::Text {
                        title: format!("Take one {}", gpu.label()),
                        text: Some(Ok(text)),
                    },
                    None,
                );
                self.copy(line);
            }
            (Verb::Take, Some(_), _) => self.say(Role::Waiting, "that GPU is not free"),
            (Verb::Watch, Some((host, gpu, ..)), _) => {
                self.toggle_watch((host, gpu.label().into()))
            }
            (Verb::Scan, _, Some(&(host, place))) => {
                let path = index.hosts[host].paths()[place].path.clone();
                let page = Page::Scan {
                    title: format!("What fills {} on {}", path.path, index.hosts[host].name()),
                    purges: path.purge_after.is_some(),
                    scan: None,
                    done: false,
                };
                let ticket = self.ask(host, poll::Inquiry::Scan(path));
                self.open_page(page, Some((host, ticket)));
            }
            (Verb::Scan, ..) => self.say(Role::Waiting, "select a path in the Quotas view first"),
            _ => self.say(Role::Waiting, "select a GPU in the GPUs view first"),
        }
    }
}
