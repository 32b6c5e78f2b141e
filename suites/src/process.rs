//! Watches one process. Whatever it does (hang, crash, flood its output, leave children behind), the watch ends in
//! bounded time and memory, and takes the process's whole group with it.

use std::collections::VecDeque;
use std::io::{BufRead, BufReader, Read};
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitStatus, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Sender};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, WaitId, WaitIdOptions};

use crate::digest::Digest;
use crate::protocol::{PREFIX, Record};
use crate::session::peak_bytes;
use crate::text::one_line;

const TICK: Duration = Duration::from_millis(25);
/// How long to wait for pipes that a process outside the group still holds.
const DRAIN: Duration = Duration::from_secs(1);
const MAX_LINE: u64 = 16 << 20;
const MAX_RECORDS: usize = 32;
const TAIL_BYTES: usize = 2048;
const TAIL_LINES: usize = 30;

pub enum Ending {
    Exited(ExitStatus),
    TimedOut,
    Interrupted,
}

pub struct Outcome {
    pub ending: Ending,
    pub elapsed: Duration,
    pub peak_bytes: Option<u64>,
    pub said: Said,
}

pub struct Said {
    /// Each with the time at which it arrived.
    pub records: Vec<(Duration, Record)>,
    pub output_digest: Digest,
    pub output_bytes: u64,
    pub output_tail: Vec<u8>,
    /// Of standard error, without the records.
    pub error_digest: Digest,
    pub error_tail: VecDeque<String>,
}

impl Said {
    fn nothing() -> Self {
        Self {
            records: Vec::new(),
            output_digest: Digest::EMPTY,
            output_bytes: 0,
            output_tail: Vec::new(),
            error_digest: Digest::EMPTY,
            error_tail: VecDeque::new(),
        }
    }
}

enum News {
    Exited(Duration),
    Record,
    PipeClosed,
}

#[derive(Clone)]
struct Listener {
    said: Arc<Mutex<Said>>,
    news: Sender<News>,
    start: Instant,
}

pub fn watch(command: &mut Command, timeout: Duration, interrupted: &AtomicBool) -> std::io::Result<Outcome> {
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()).process_group(0);
    let start = Instant::now();
    let mut child = command.spawn()?;
    let pid = Pid::from_child(&child);
    let (news, inbox) = mpsc::channel();
    let listener = Listener { said: Arc::new(Mutex::new(Said::nothing())), news, start };
    listener.on_thread(child.stdout.take(), Listener::read_output);
    listener.on_thread(child.stderr.take(), Listener::read_errors);
    let news = listener.news.clone();
    thread::spawn(move || {
        // Not reaping keeps the id reserved, so that the kill below cannot reach a stranger.
        let exited = WaitIdOptions::EXITED | WaitIdOptions::NOWAIT;
        let _ = rustix::io::retry_on_intr(|| rustix::process::waitid(WaitId::Pid(pid), exited));
        let _ = news.send(News::Exited(start.elapsed()));
    });

    let (mut open_pipes, mut peak) = (2, None);
    let (elapsed, cut_short) = loop {
        match inbox.recv_timeout(TICK) {
            Ok(News::Exited(elapsed)) => break (elapsed, None),
            Ok(News::PipeClosed) => open_pipes -= 1,
            Ok(News::Record) | Err(_) => peak = peak.max(peak_bytes(child.id())),
        }
        if interrupted.load(Ordering::Relaxed) {
            break (start.elapsed(), Some(Ending::Interrupted));
        } else if start.elapsed() > timeout {
            break (start.elapsed(), Some(Ending::TimedOut));
        }
    };
    let _ = rustix::process::kill_process_group(pid, Signal::KILL);
    let _ = child.kill();
    let status = child.wait()?;
    while open_pipes > 0 {
        match inbox.recv_timeout(DRAIN) {
            Ok(News::PipeClosed) => open_pipes -= 1,
            Ok(_) => {}
            Err(_) => break,
        }
    }
    let said = listener.with(|said| std::mem::replace(said, Said::nothing()));
    Ok(Outcome { ending: cut_short.unwrap_or(Ending::Exited(status)), elapsed, peak_bytes: peak, said })
}

impl Listener {
    fn on_thread<P: Read + Send + 'static>(&self, pipe: Option<P>, read: fn(&Self, P)) {
        let listener = self.clone();
        thread::spawn(move || {
            if let Some(pipe) = pipe {
                read(&listener, pipe);
            }
            let _ = listener.news.send(News::PipeClosed);
        });
    }

    fn with<T>(&self, change: impl FnOnce(&mut Said) -> T) -> T {
        change(&mut self.said.lock().unwrap_or_else(PoisonError::into_inner))
    }

    fn read_output(&self, mut pipe: impl Read) {
        let mut buffer = vec![0; 1 << 16];
        while let Ok(count @ 1..) = pipe.read(&mut buffer) {
            self.with(|said| {
                said.output_digest = said.output_digest.add(&buffer[..count]);
                said.output_bytes += count as u64;
                said.output_tail.extend_from_slice(&buffer[..count]);
                said.output_tail.drain(..said.output_tail.len().saturating_sub(TAIL_BYTES));
            });
        }
    }

    fn read_errors(&self, pipe: impl Read) {
        let (mut pipe, mut bytes, mut records) = (BufReader::new(pipe), Vec::new(), 0);
        while let Ok(1..) = pipe.by_ref().take(MAX_LINE).read_until(b'\n', &mut bytes) {
            let at = self.start.elapsed();
            let line = String::from_utf8_lossy(&bytes);
            let (text, record) = line.split_once(PREFIX).unwrap_or((&line, ""));
            if !text.trim().is_empty() {
                self.with(|said| {
                    said.error_digest = said.error_digest.add(text.as_bytes());
                    said.error_tail.push_back(one_line(text.trim_end(), 240));
                    said.error_tail.drain(..said.error_tail.len().saturating_sub(TAIL_LINES));
                });
            }
            if records < MAX_RECORDS
                && let Ok(record) = serde_json::from_str(record)
            {
                records += 1;
                self.with(|said| said.records.push((at, record)));
                let _ = self.news.send(News::Record);
            }
            bytes.clear();
        }
    }
}
