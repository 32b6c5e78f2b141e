//! Worker processes: this executable again, which reads requests and answers with a line of JSON for each case.

use std::io::{BufRead, BufReader, Write};
use std::ops::Range;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{Case, Outcome, SUBJECTS, Subject};

/// Names the subject, in a worker.
const VARIABLE: &str = "TIERUP_DIFFERENTIAL_WORKER";
/// A case takes milliseconds, so one that takes this long has hung.
const PATIENCE: Duration = Duration::from_secs(30);
/// As much as a main thread usually has.
const STACK_BYTES: usize = 8 << 20;

#[derive(Serialize, Deserialize)]
pub enum Request {
    Seeds(Range<u64>),
    Case(Case),
}

/// In a worker, this is its whole life.
pub fn serve_if_asked() {
    let Ok(name) = std::env::var(VARIABLE) else { return };
    let subject = SUBJECTS.into_iter().find(|subject| subject.name == name).expect("the subject exists");
    let answer = |outcome: Outcome| println!("{}", serde_json::to_string(&outcome).unwrap());
    std::panic::set_hook(Box::new(move |panic| {
        answer(Outcome::Failed(panic.to_string()));
        std::process::exit(1);
    }));
    let serve = move || {
        for line in std::io::stdin().lines() {
            match serde_json::from_str(&line.unwrap()).unwrap() {
                Request::Seeds(seeds) => seeds.for_each(|seed| answer((subject.check)(&(subject.generate)(seed)))),
                Request::Case(case) => answer((subject.check)(&case)),
            }
        }
    };
    std::thread::Builder::new().stack_size(STACK_BYTES).spawn(serve).unwrap().join().unwrap();
    std::process::exit(0);
}

pub struct Worker {
    subject: &'static Subject,
    process: Child,
    answers: Receiver<String>,
}

impl Worker {
    pub fn start(subject: &'static Subject) -> Worker {
        let mut command = Command::new(std::env::current_exe().expect("the test has a path"));
        command.env(VARIABLE, subject.name).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut process = command.spawn().expect("a worker starts");
        let output = BufReader::new(process.stdout.take().expect("the output is piped"));
        let (sender, answers) = mpsc::channel();
        std::thread::spawn(move || output.lines().map_while(Result::ok).try_for_each(|line| sender.send(line)));
        Worker { subject, process, answers }
    }

    pub fn ask(&mut self, request: &Request) {
        let line = serde_json::to_string(request).expect("a request is plain data") + "\n";
        // A worker that has died shows as the end of its answers.
        let _ = self.process.stdin.as_mut().expect("the input is piped").write_all(line.as_bytes());
    }

    /// The outcome of the next case. After a failure, the rest of the request is forgotten.
    pub fn answer(&mut self) -> Outcome {
        let outcome = match self.answers.recv_timeout(PATIENCE) {
            Ok(line) => serde_json::from_str(&line).unwrap_or_else(|_| Outcome::Failed(format!("it printed {line}"))),
            Err(RecvTimeoutError::Timeout) => Outcome::Failed("it hung".into()),
            Err(RecvTimeoutError::Disconnected) => {
                Outcome::Failed(format!("it crashed, with {}", self.process.wait().expect("the worker has ended")))
            }
        };
        if matches!(outcome, Outcome::Failed(_)) {
            *self = Worker::start(self.subject);
        }
        outcome
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        // It may have ended already.
        let _ = self.process.kill().and_then(|()| self.process.wait());
    }
}
