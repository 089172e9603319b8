//! Hands hpctop's stdin to a program, and stops without taking a byte that is meant for another.

use super::Overseer;
use rustix::{
    event::{PollFd, PollFlags, poll},
    io::retry_on_intr,
};
use std::io::{self, PipeReader};
use tokio::{io::AsyncWriteExt, net::unix::pipe, sync::mpsc};

const CHUNK: usize = 64 << 10;

/// Ends with stdin, or when the program takes no more. Either way `program` is closed.
pub async fn forward(mut program: pipe::Sender, overseer: Option<&dyn Overseer>) -> io::Result<()> {
    // Dropping the future closes this pipe, which wakes the thread.
    let (stopped, _stop) = io::pipe()?;
    let (sender, mut chunks) = mpsc::channel(1);
    std::thread::Builder::new().spawn(move || read_stdin(&stopped, &sender))?;

    while let Some(chunk) = chunks.recv().await {
        if overseer.is_some_and(|overseer| !overseer.lets_through(&chunk)) {
            continue;
        }
        if program.write_all(&chunk).await.is_err() {
            break;
        }
    }
    Ok(())
}

fn read_stdin(stopped: &PipeReader, chunks: &mpsc::Sender<Vec<u8>>) {
    let stdin = io::stdin();
    let mut buffer = vec![0; CHUNK];

    loop {
        let mut watched = [
            PollFd::new(&stdin, PollFlags::IN),
            PollFd::new(stopped, PollFlags::IN),
        ];
        let waited = retry_on_intr(|| poll(&mut watched, None));
        if waited.is_err() || !watched[1].revents().is_empty() {
            return;
        }

        let Ok(count @ 1..) = retry_on_intr(|| rustix::io::read(&stdin, &mut buffer[..])) else {
            return;
        };
        if chunks.blocking_send(buffer[..count].to_vec()).is_err() {
            return;
        }
    }
}
