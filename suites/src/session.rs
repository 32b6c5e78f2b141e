//! Where, when and how one `tierup bench` ran.

use std::ffi::OsStr;
use std::process::{Command, Stdio};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use crate::config::Config;
use crate::digest::Digest;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Session {
    pub id: String,
    /// RFC 3339 in UTC, so that it sorts as text.
    pub started: String,
    pub command: String,
    /// The commit of the folder it ran in, or the label given for it.
    pub commit: String,
    pub machine: Machine,
    /// The load average over the minute before the start.
    pub load: Option<f64>,
    pub configs: Vec<Config>,
    /// False when the session was stopped early.
    pub complete: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Machine {
    /// A hash of the host's name, since results get published.
    pub host: String,
    pub cpu: String,
    pub cores: usize,
    pub system: String,
}

impl Session {
    pub fn begin(configs: Vec<Config>, commit: Option<String>) -> Self {
        let words: Vec<String> = std::env::args_os().skip(1).map(|word| shell_word(&word.to_string_lossy())).collect();
        let load = std::fs::read_to_string("/proc/loadavg").ok().and_then(|text| text.split(' ').next()?.parse().ok());
        Self {
            id: format!("{:016x}", fastrand::u64(..)),
            started: humantime::format_rfc3339_millis(SystemTime::now()).to_string(),
            command: format!("tierup {}", words.join(" ")),
            commit: commit.or_else(|| first_line("git", &["rev-parse", "--short", "HEAD"])).unwrap_or_default(),
            machine: Machine::this(),
            load,
            configs,
            complete: false,
        }
    }
}

impl Machine {
    fn this() -> Self {
        let names = rustix::system::uname();
        let cpu = proc_field("/proc/cpuinfo", "model name");
        Self {
            host: Digest::EMPTY.add(names.nodename().to_bytes()).hex(),
            cpu: cpu.unwrap_or_else(|| std::env::consts::ARCH.to_owned()),
            cores: std::thread::available_parallelism().map_or(1, usize::from),
            system: format!("{} {}", std::env::consts::OS, std::env::consts::ARCH),
        }
    }
}

impl std::fmt::Display for Machine {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}, {}, {}, host {}", self.cpu, crate::text::count(self.cores, "core"), self.system, self.host)
    }
}

/// The most memory a process has had resident, on Linux. `process` is its id, or `self`.
pub fn peak_bytes(process: impl std::fmt::Display) -> Option<u64> {
    let field = proc_field(&format!("/proc/{process}/status"), "VmHWM")?;
    Some(field.strip_suffix(" kB")?.parse::<u64>().ok()? * 1024)
}

fn proc_field(path: &str, key: &str) -> Option<String> {
    let text = std::fs::read_to_string(path).ok()?;
    Some(text.lines().find(|line| line.starts_with(key))?.split_once(':')?.1.trim().to_owned())
}

/// The first line that a command prints, if it succeeds.
pub(crate) fn first_line(program: impl AsRef<OsStr>, arguments: &[&str]) -> Option<String> {
    let output = Command::new(program).args(arguments).stdin(Stdio::null()).output().ok()?;
    let line = String::from_utf8_lossy(&output.stdout).lines().next()?.trim().to_owned();
    output.status.success().then_some(line)
}

fn shell_word(word: &str) -> String {
    let plain = !word.is_empty() && word.chars().all(|c| c.is_ascii_alphanumeric() || "-_./=,:%+".contains(c));
    if plain { word.to_owned() } else { format!("'{}'", word.replace('\'', r"'\''")) }
}
