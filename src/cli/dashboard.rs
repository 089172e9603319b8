//! The dashboard's loop: events in, state changed, one frame out.

use super::{
    Outcome, Setup, Stop,
    keyboard::{Input, Keyboard},
    notify, now, say,
    signals::{self, Ending},
    terminal::{self, Screen},
};
use crate::{
    app::{App, Effect, Index, Pane, Underway},
    config::{Colors, Role, Theme},
    model::{HostId, text},
    poll::{Hub, Snapshot, Update},
    transport::{self, Prompt, Route},
    ui::{self, Look},
};
use futures_util::future::OptionFuture;
use std::{
    io::{self, IsTerminal},
    sync::Arc,
    time::Duration,
};
use tokio::{
    signal::unix::{SignalKind, signal},
    sync::mpsc,
    time::{Instant, sleep_until},
};

struct Dashboard {
    app: App,
    hub: Hub,
    look: Look,
    /// Both are given up while a shell has the terminal.
    screen: Option<(Screen, Keyboard)>,
}

fn look(app: &App, theme: &str) -> Result<Look, crate::config::Error> {
    let colors = Colors::detect();
    Ok(Look::new(
        &Theme::load(theme, &app.config.path, colors)?,
        colors,
        app.config.ascii.unwrap_or_else(terminal::is_ascii_only),
    ))
}

/// When the times on screen must change, if no news redraws them first. That is within the clock's next second,
/// so none is skipped, and a little over a second away, so that news which comes every second needs no extra frame.
fn next_tick() -> Instant {
    let into_second = u64::from(crate::clock::since_epoch().subsec_millis());
    Instant::now() + Duration::from_millis((1950 - into_second).min(1100))
}

pub async fn run(setup: Setup, names: &[String]) -> Outcome {
    let hosts = setup.hosts(names)?;
    let mut app = App::new(
        setup.config.clone(),
        hosts
            .iter()
            .map(|host| Arc::new(Snapshot::new(host.clone())))
            .collect(),
        now(),
    );
    (app.demo, app.query.everyone) = (setup.options.demo, setup.options.all);
    app.set_filter(Pane::Jobs, setup.options.filter.clone().unwrap_or_default());
    let look = look(&app, &app.config.theme)?;
    if !io::stdout().is_terminal() || !io::stdin().is_terminal() {
        return Err(Stop::Usage("the dashboard needs a terminal. For scripts there are `hpctop jobs`, `nodes`, `gpus`, `quotas`, `queues` and `history`".to_owned()));
    }
    terminal::end_on_panic();
    let mut endings = signals::watch_for_endings()?;
    let (prompter, prompts) = mpsc::unbounded_channel();
    let (sender, mut updates) = mpsc::unbounded_channel();
    let hub = Hub::start(&hosts, setup.context(Some(prompter)), app.demand(), &sender);

    let mut dashboard = Dashboard {
        app,
        hub,
        look,
        screen: None,
    };
    dashboard.take_terminal()?;
    let exit = show(&mut dashboard, &mut endings, &mut updates, prompts).await?;

    dashboard.screen = None;
    dashboard.app.prompts.clear();
    finish_actions(&mut dashboard, exit, &mut endings, &mut updates).await
}

/// What becomes of the actions that are under way when the screen closes.
#[derive(PartialEq)]
enum Exit {
    Finish,
    Abandon,
}

type Updates = mpsc::UnboundedReceiver<(HostId, Update)>;

/// The user has said yes to these actions, so they are carried to their end, and reported on the plain terminal.
async fn finish_actions(
    dashboard: &mut Dashboard,
    exit: Exit,
    endings: &mut mpsc::UnboundedReceiver<Ending>,
    updates: &mut Updates,
) -> Outcome {
    let app = &mut dashboard.app;
    let progress = |app: &App| {
        let sent = |work: &Underway| {
            format!(
                "{} {}, {} sent so far",
                work.action.verb(),
                text::count(work.total, "job"),
                work.sent
            )
        };
        app.underway.iter().map(sent).collect::<Vec<_>>().join("; ")
    };
    let abandoned = |app: &App| {
        Err(Stop::Failed(format!(
            "left unfinished: {}. Check the queue",
            progress(app)
        )))
    };

    if app.underway.is_empty() {
        return Ok(true);
    }
    if exit == Exit::Abandon {
        return abandoned(app);
    }
    say(format!(
        "finishing first: {}. Ctrl-C leaves the rest",
        progress(app)
    ));

    let mut succeeded = true;
    while !app.underway.is_empty() {
        tokio::select! {
            Some((host, update)) = updates.recv() => app.on_update(host, update),
            Some(ending) = endings.recv() => if ending != Ending::Hangup { return abandoned(app) },
        }

        for effect in std::mem::take(&mut app.effects) {
            let Effect::Report(report) = effect else {
                continue;
            };
            if !report.succeeded && report.lines.len() > 1 {
                report.lines.iter().for_each(say);
            }
            say(report.summary);
            succeeded &= report.succeeded;
        }
    }
    Ok(succeeded)
}

async fn show(
    dashboard: &mut Dashboard,
    endings: &mut mpsc::UnboundedReceiver<Ending>,
    updates: &mut Updates,
    mut prompts: mpsc::UnboundedReceiver<Prompt>,
) -> Result<Exit, Stop> {
    let mut resizes = signal(SignalKind::window_change())?;
    let hosts = dashboard.app.hosts.len();

    // News from many hosts is gathered, so that frames do not multiply with them.
    let gap = Duration::from_millis((hosts as u64 * 10).clamp(10, 500));
    let (mut tick, mut gathered, mut gather_at) = (next_tick(), Instant::now(), None);
    let (mut worker, mut shell, mut dirty) = (None, None::<tokio::process::Child>, true);
    loop {
        let Dashboard { app, hub, .. } = &mut *dashboard;
        hub.set_demand(app.demand());
        if worker.is_none() && app.needs_index() {
            let (last, query, hosts) = (app.index.clone(), app.query.clone(), app.hosts.clone());
            worker = Some(tokio::task::spawn_blocking(move || -> Arc<Index> {
                Arc::new(last.next(query, hosts))
            }));
        }
        if !dashboard.is_flooded() && std::mem::take(&mut dirty) && dashboard.draw().is_err() {
            return Ok(Exit::Finish);
        }
        let Dashboard {
            app, hub, screen, ..
        } = &mut *dashboard;
        tokio::select! {
            biased;
            Some(ending) = endings.recv() => match ending {
                Ending::Keyboard if shell.is_some() => {}
                Ending::Hangup => return Ok(Exit::Finish),
                Ending::Keyboard | Ending::Termination => return Ok(Exit::Abandon),
            },
            Some(input) = OptionFuture::from(screen.as_mut().map(|(_, keyboard)| keyboard.inputs.recv())) => {
                let Some(input) = input else { return Ok(Exit::Finish) };
                dashboard.on_input(input);
                dirty = true;
            }
            _ = resizes.recv() => dirty = true,
            Some(Ok(index)) = OptionFuture::from(worker.as_mut()) => {
                let old = app.on_index(index);
                tokio::task::spawn_blocking(move || drop(old));
                app.on_tick(now()); (worker, tick, dirty) = (None, next_tick(), true);
            }
            () = sleep_until(tick) => {
                app.on_tick(now());
                (tick, dirty) = (next_tick(), true);
            }
            () = sleep_until(gather_at.unwrap_or(tick)), if gather_at.is_some() => {
                HostId::all().take(hosts).for_each(|host| app.on_snapshot(host, hub.snapshot(host)));
                (gathered, gather_at) = (Instant::now(), None);
            }
            Some((host, update)) = updates.recv() => {
                gather_at.get_or_insert(gathered + gap);
                dirty |= !matches!(update, Update::Changed);
                app.on_update(host, update);
            }
            Some(prompt) = prompts.recv() => {
                app.prompts.push_back(prompt);
                dirty = true;
            }
            Some(status) = OptionFuture::from(shell.as_mut().map(tokio::process::Child::wait)) => {
                if status.is_ok_and(|status| status.code() == Some(255)) {
                    app.say(Role::Bad, "no shell: the host allows no second session on this connection");
                }
                dashboard.take_terminal()?;
                (shell, dirty) = (None, true);
            }
            () = hub.broken() => return Err(Stop::Failed("a host's task has ended. Please report this".to_owned())),
        }
        let effects = std::mem::take(&mut dashboard.app.effects);
        let quits = effects.contains(&Effect::Quit);
        for effect in effects {
            match effect {
                Effect::Shell(route, directory) => {
                    shell = dashboard.open_shell(&route, &directory)?
                }
                other => dashboard.carry_out(other).await?,
            }
        }
        if quits {
            return Ok(Exit::Finish);
        }
    }
}

impl Dashboard {
    fn take_terminal(&mut self) -> io::Result<()> {
        self.screen = Some((Screen::take(self.app.config.mouse)?, Keyboard::listen()?));
        Ok(())
    }

    fn draw(&mut self) -> io::Result<()> {
        let Some((screen, _)) = &mut self.screen else {
            return Ok(());
        };
        let mut drawn = None;
        screen
            .terminal
            .draw(|frame| drawn = Some(ui::render(&self.app, &self.look, frame.buffer_mut())))?;
        self.app
            .on_drawn(drawn.unwrap_or_default(), std::time::Instant::now());
        Ok(())
    }

    /// A frame for each key of a long paste would take minutes.
    fn is_flooded(&self) -> bool {
        self.screen
            .as_ref()
            .is_some_and(|(_, keyboard)| keyboard.inputs.len() > 32)
    }

    fn on_input(&mut self, input: Input) {
        match input {
            Input::Key(press) => self.app.on_key(press),
            Input::Paste(text) => self.app.on_paste(&text),
            Input::Mouse(mouse) => self.app.on_mouse(mouse),
        }
    }

    fn open_shell(
        &mut self,
        route: &Route,
        directory: &str,
    ) -> io::Result<Option<tokio::process::Child>> {
        self.screen = None;
        say(format!("a shell in {directory}. Leave it to return"));
        let child = route.shell_in(directory).kill_on_drop(true).spawn();
        if let Err(error) = &child {
            self.app
                .say(Role::Bad, format!("cannot open a shell: {error}"));
            self.take_terminal()?;
        }
        Ok(child.ok())
    }

    async fn carry_out(&mut self, effect: Effect) -> io::Result<()> {
        match effect {
            Effect::Request(host, request) => self.hub.send(host, request),
            Effect::Copy(text) => crossterm::execute!(
                io::stdout(),
                crossterm::clipboard::CopyToClipboard::to_clipboard_from(text)
            )?,
            Effect::Notify(host, notice) => notify::deliver(
                &self.app.config.notify,
                self.app.hosts[host].name(),
                &notice,
            ),
            Effect::NextTheme => self.next_theme(),
            Effect::Suspend => {
                self.screen = None;
                transport::announce_suspension().await;
                // This returns at `fg`.
                _ = rustix::process::kill_current_process_group(rustix::process::Signal::TSTP);
                self.take_terminal()?;
            }
            Effect::Quit | Effect::Shell(..) | Effect::Report(_) => {}
        }
        Ok(())
    }

    fn next_theme(&mut self) {
        let names = Theme::names(&self.app.config.path);
        let next = &names[names
            .iter()
            .position(|name| *name == self.look.name)
            .map_or(0, |place| (place + 1) % names.len())];
        match look(&self.app, next) {
            Ok(look) => {
                self.look = look;
                self.app
                    .say(Role::Text, format!("to keep it: theme = \"{next}\""));
            }
            Err(error) => {
                self.look.name.clone_from(next);
                self.app.say(Role::Bad, error.0);
            }
        }
    }
}
