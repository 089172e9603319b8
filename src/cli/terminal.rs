//! Takes over the terminal, and gives it back on every way out.

use crossterm::{
    cursor,
    event::{DisableBracketedPaste, DisableMouseCapture, EnableBracketedPaste},
    execute,
    style::Print,
    terminal::{self, EnterAlternateScreen, LeaveAlternateScreen},
};
use ratatui::{Terminal, backend::CrosstermBackend};
use std::{
    io::{self, BufWriter, Stdout},
    sync::atomic::{AtomicBool, AtomicU64, Ordering},
};

/// Buttons and the wheel only. crossterm's own command also reports every movement, each of which would wake us.
const REPORT_CLICKS: &str = "\x1b[?1000h\x1b[?1006h";

static TAKEN: AtomicBool = AtomicBool::new(false);
/// Counts each taking and each giving back, so it is odd while hpctop has the terminal.
static TENURE: AtomicU64 = AtomicU64::new(0);

pub struct Screen {
    /// Never dropped: its destructor prints, and so panics, if the terminal has gone.
    pub terminal: std::mem::ManuallyDrop<Terminal<CrosstermBackend<BufWriter<Stdout>>>>,
}

impl Screen {
    pub fn take(mouse: bool) -> io::Result<Self> {
        terminal::enable_raw_mode()?;
        TAKEN.store(true, Ordering::SeqCst);
        TENURE.fetch_add(1, Ordering::SeqCst);
        let screen = Self {
            terminal: std::mem::ManuallyDrop::new(Terminal::new(CrosstermBackend::new(
                BufWriter::with_capacity(64 << 10, io::stdout()),
            ))?),
        };
        execute!(
            io::stdout(),
            EnterAlternateScreen,
            terminal::Clear(terminal::ClearType::All),
            EnableBracketedPaste,
            Print(if mouse { REPORT_CLICKS } else { "" })
        )?;
        Ok(screen)
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        give_back();
    }
}

fn give_back() {
    if TAKEN.swap(false, Ordering::SeqCst) {
        _ = execute!(
            io::stdout(),
            DisableMouseCapture,
            DisableBracketedPaste,
            LeaveAlternateScreen,
            cursor::Show
        );
        _ = terminal::disable_raw_mode();
        TENURE.fetch_add(1, Ordering::SeqCst);
    }
}

/// Tells one stretch in which hpctop has the terminal from the next. `None` between them.
pub fn tenure() -> Option<u64> {
    Some(TENURE.load(Ordering::SeqCst)).filter(|count| count % 2 == 1)
}

/// Ends the process although the terminal takes no output. Only its modes can be restored without writing.
pub fn abandon() -> ! {
    _ = terminal::disable_raw_mode();
    std::process::exit(1)
}

/// A panic in any task restores the terminal, prints its report where it can be read, and ends the process.
/// The remote shells and masters then end by themselves.
pub fn end_on_panic() {
    let report = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        give_back();
        report(panic);
        std::process::exit(101);
    }));
}

/// Whether the locale rules out anything but ASCII. With no locale set, terminals mostly speak UTF-8.
pub fn is_ascii_only() -> bool {
    let locale = ["LC_ALL", "LC_CTYPE", "LANG"]
        .iter()
        .find_map(|name| std::env::var(name).ok().filter(|value| !value.is_empty()));
    locale.is_some_and(|locale| !locale.to_lowercase().replace('-', "").contains("utf8"))
}
