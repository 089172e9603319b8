//! Who gets news: from the clock, the hosts, the worker that builds rows, and the screen.

use super::{
    ActionReport, App, alerts, attention,
    dialogs::{AnyDialog, text::TextPage},
    drawn::Drawn,
    sending,
    shared::Asked,
    table::{AnyTable, Build, Discarded},
};
use crate::{
    config::{Connect, Role},
    model::{HostId, Outcome, SelectedJob, Time, units},
    poll::{Answer, Link, Request, Snapshot, Ticket, Update},
};
use std::{sync::Arc, time::Instant};

impl App {
    pub fn on_tick(&mut self, now: Time) {
        if now != self.shared.now {
            self.shared.now = now;
            attention::refresh(&mut self.shared);
        }
        self.shared.messages.expire_toast(now);
        self.logins.drop_expired();

        self.disconnect_unused_hosts();
        self.idle_alerts.tell_of_new(&mut self.shared);

        self.settle();
    }

    pub fn on_snapshot(&mut self, host: HostId, snapshot: Arc<Snapshot>) {
        let before = std::mem::replace(&mut self.shared.hosts[host], snapshot);
        alerts::tell_of_quotas(host, &before, &mut self.shared);

        for view in self.views.iter_mut() {
            view.on_snapshot(host, &mut self.shared);
        }
    }

    /// Takes in a host that was found after the start. It has the next id.
    pub fn on_new_host(&mut self, snapshot: Arc<Snapshot>) {
        self.shared.hosts.push(snapshot);
        self.settle();
    }

    pub fn on_update(&mut self, host: HostId, update: Update) {
        match update {
            // These two come back as snapshots.
            Update::Changed | Update::Companion(_) => {}
            Update::Notice(notice) => self.shared.notify(host, notice),
            Update::ForwardEnded(why) => {
                let text = format!("{}: {why}", self.shared.hosts[host].name());
                self.shared.record(Role::Warning, text);
            }
            Update::Sent(ticket, count) => self.on_sent(ticket, count),
            Update::Outcomes(ticket, outcomes) => self.on_outcomes(ticket, outcomes),
            Update::Answer(ticket, answer) => {
                self.on_answer(Asked { host, ticket }, answer);
                self.run_commands();
                self.settle_modal();
            }
        }
    }

    /// The work that brings every table's rows up to date, if there is any. Run it on another
    /// thread, and call [`Self::on_rows_built`] before planning more.
    pub fn plan_rows(&mut self) -> Option<Build> {
        let hosts = &self.shared.hosts;
        let tables = self.views.iter_mut().flat_map(|view| view.tables_mut());
        let tables: Vec<_> = tables.collect();
        let is_user_waiting = tables.iter().any(|table| !table.is_up_to_date());

        let plans = tables.into_iter().map(|table| table.plan_build(hosts));
        let mut builds: Vec<Build> = plans.flatten().collect();

        // A new filter or order shows sooner if these wait for the next round.
        if !is_user_waiting {
            builds.extend(self.shared.attention.job_troubles.plan_build(hosts));
            builds.extend(self.inspector.table.plan_build(hosts));
        }

        if builds.is_empty() {
            return None;
        }

        Some(Box::new(move || {
            for build in builds {
                build();
            }
        }))
    }

    /// Returns the rows that were replaced, which may be slow to drop.
    pub fn on_rows_built(&mut self) -> Vec<Discarded> {
        let tables = self.views.iter_mut().flat_map(|view| view.tables_mut());
        let mut discarded: Vec<_> = tables.filter_map(|table| table.adopt_rows()).collect();
        discarded.extend(self.inspector.table.adopt_rows());

        // These are adopted after every new snapshot, even if they are the same as before.
        if let Some(troubles) = self.shared.attention.job_troubles.adopt_rows() {
            discarded.push(troubles);
            attention::refresh(&mut self.shared);
        }

        self.settle();
        self.take_keys();

        discarded
    }

    /// Builds the rows on this thread, for tests and benchmarks.
    pub fn build_rows(&mut self) {
        while let Some(build) = self.plan_rows() {
            build();
            self.on_rows_built();
        }
    }

    /// Takes the measures of a frame, which reached the terminal `at` that time.
    pub fn on_drawn(&mut self, drawn: Drawn, at: Instant) {
        if drawn.confirm_shown {
            self.keyboard.haste.see_dialog(at);
        } else {
            self.keyboard.haste.forget_dialog();
        }

        let top_before = self.shared.drawn.body_top;
        if top_before.is_some() && top_before != drawn.body_top {
            self.shifted_at = Some(at);
        }

        self.shared.drawn = drawn;
    }

    /// Lets on-demand hosts power off once the user has been away for long enough.
    fn disconnect_unused_hosts(&mut self) {
        let seconds_away = units::between(self.keyboard.last_used, self.shared.now);

        for host in HostId::all().take(self.shared.hosts.len()) {
            let snapshot = &self.shared.hosts[host];
            let is_kept_awake =
                snapshot.host.connect == Connect::OnDemand && snapshot.link == Link::Up;
            let is_unused = seconds_away > snapshot.host.disconnect_after.as_secs();
            let is_busy = || self.carries_a_forward(snapshot) || self.runs_a_program_on(snapshot);

            if is_kept_awake && is_unused && !is_busy() {
                self.shared.request(host, Request::Disconnect);
            }
        }
    }

    /// The user may well be at work in a browser. A login also carries its other clusters' forwards.
    fn carries_a_forward(&self, login: &Snapshot) -> bool {
        let hosts = self.shared.hosts.iter();
        let mut clusters = hosts.filter(|other| other.host.is_cluster_of(&login.host));

        login.is_forwarding() || clusters.any(|cluster| cluster.is_forwarding())
    }

    /// Whether a shell or a command of the user's is using the login of `host`.
    fn runs_a_program_on(&self, host: &Snapshot) -> bool {
        let shared = &self.shared;
        let on_pages = self.dialogs.iter().filter_map(|dialog| match dialog {
            AnyDialog::Output(page) if page.output.end.is_none() => Some(page.asked.host),
            _ => None,
        });
        let unshown = shared.unshown.iter().map(|command| command.asked.host);
        let on_terminal = shared.loan.iter().map(|loan| loan.host);

        let mut in_use = on_pages.chain(unshown).chain(on_terminal);
        in_use.any(|used| shared.hosts[used].host.login_name() == host.host.login_name())
    }

    fn on_sent(&mut self, ticket: Ticket, count: usize) {
        if let Some(underway) = self
            .underway
            .iter_mut()
            .find(|underway| underway.ticket == ticket)
        {
            underway.sent += count;
        }
    }

    fn on_outcomes(&mut self, ticket: Ticket, outcomes: Vec<(SelectedJob, Outcome)>) {
        let Some(place) = self
            .underway
            .iter()
            .position(|underway| underway.ticket == ticket)
        else {
            return;
        };

        self.underway[place].add_outcomes(outcomes);
        if !self.underway[place].is_complete() {
            return;
        }

        let report = self.underway.remove(place).report(&self.shared.hosts);
        self.list_failures(&report);
        self.shared.report(report);
    }

    /// Opens a page for them, unless the summary says it all.
    fn list_failures(&mut self, report: &ActionReport) {
        if !report.succeeded && report.lines.len() > 1 {
            // It goes beneath any dialog that is open, which keeps the keys.
            let page = TextPage::new(report.summary.clone(), report.lines.join("\n"));
            self.dialogs.insert(0, page.into());
        }
    }

    fn on_answer(&mut self, asked: Asked, answer: Answer) {
        if let Some(report) = sending::report_of(&self.shared.hosts[asked.host], &answer) {
            // A form that is still open lists the failures itself.
            if !self.dialogs.iter().any(|dialog| dialog.is_awaiting(asked)) {
                self.list_failures(&report);
            }
            self.shared.finish_sending(asked, &answer, report);
        }
        if let Answer::Submitted(report) = &answer {
            self.follow_rerun(asked, report);
        }

        let loan = self.shared.loan.as_ref();
        if loan.is_some_and(|loan| loan.awaits == Some(asked)) {
            return self.on_launch_answer(answer);
        }

        let mut unshown = self.shared.unshown.iter();
        if let Some(place) = unshown.position(|command| command.asked == asked) {
            return self.shared.on_unshown_answer(place, answer);
        }

        let mut dialogs = self.dialogs.iter_mut().map(|dialog| dialog.get_mut());
        let mut views = self.views.iter_mut();

        if let Some(pending) = self.pending_verb.take_if(|pending| pending.asked == asked) {
            pending.finish(answer, &mut self.shared);
        } else if let Some(dialog) = dialogs.find(|dialog| dialog.awaits() == Some(asked)) {
            dialog.on_answer(answer);
            dialog.after_answer(&mut self.shared);
        } else if let Some(view) = views.find(|view| view.awaits() == Some(asked)) {
            view.on_answer(answer);
        } else if let Some(reading) = &mut self.inspector.reading
            && reading.asked == asked
        {
            reading.on_answer(answer);
        }
    }
}
