//! Worker processes. Each runs many tests, one after another, and is replaced if one of them crashes or hangs.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};
use std::sync::Mutex;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use crate::case::Runner;

#[derive(Serialize, Deserialize)]
pub struct Verdict {
    pub failure: Option<String>,
    /// The test is of a proposal, or of tail calls.
    pub is_counted_apart: bool,
}

/// A worker's whole life: it reads a test's path, and answers with a line of JSON.
pub fn serve(mut runner: Runner) -> Result<()> {
    for test in std::io::stdin().lines() {
        println!("{}", serde_json::to_string(&runner.run(&test?)?)?);
    }
    Ok(())
}

struct Worker {
    process: Child,
    answers: Receiver<String>,
}

impl Worker {
    fn start() -> Result<Worker> {
        let mut command = Command::new(std::env::current_exe()?);
        command.arg("--worker").args(std::env::args_os().skip(1)).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut process = command.spawn()?;
        let output = BufReader::new(process.stdout.take().context("the worker has no output")?);
        let (sender, answers) = mpsc::channel();
        std::thread::spawn(move || output.lines().map_while(Result::ok).try_for_each(|line| sender.send(line)));
        Ok(Worker { process, answers })
    }

    fn run(&mut self, test: &str, timeout: Duration) -> Result<Verdict> {
        let input = self.process.stdin.as_mut().context("the worker has no input")?;
        // A worker that has died shows as the end of its answers.
        let _ = input.write_all(format!("{test}\n").as_bytes());
        let failure = match self.answers.recv_timeout(timeout) {
            Ok(answer) => return serde_json::from_str(&answer).with_context(|| format!("{test} printed {answer}")),
            Err(RecvTimeoutError::Timeout) => "TIMEOUT".to_owned(),
            Err(RecvTimeoutError::Disconnected) => format!("CRASH, {}", self.process.wait()?),
        };
        *self = Worker::start()?;
        Ok(Verdict { failure: Some(failure), is_counted_apart: false })
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        // It may have ended already.
        let _ = self.process.kill().and_then(|()| self.process.wait());
    }
}

pub fn run_all(
    tests: &[String],
    jobs: usize,
    timeout: Duration,
    report: impl FnMut(&str, Verdict) + Send,
) -> Result<()> {
    let (queue, report) = (Mutex::new(tests.iter()), Mutex::new(report));
    let work = || -> Result<()> {
        let mut worker = Worker::start()?;
        for test in std::iter::from_fn(|| queue.lock().unwrap().next()) {
            let verdict = worker.run(test, timeout)?;
            report.lock().unwrap()(test, verdict);
        }
        Ok(())
    };
    std::thread::scope(|scope| {
        let threads: Vec<_> = (0..jobs.min(tests.len())).map(|_| scope.spawn(work)).collect();
        threads.into_iter().try_for_each(|thread| thread.join().unwrap())
    })
}
