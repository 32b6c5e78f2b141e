//! The conversation with the user while the program is paused. Answers go to standard output, among the program's own.

use std::io::{IsTerminal, Write};
use std::path::Path;

use rustyline::DefaultEditor;
use rustyline::error::ReadlineError;
use tierup::host::debug::{Breakpoint, Cause, Client, Debugger, Frame, Place, Resume, names_file};
use tierup_vm::{JsResult, Throw, Vm};

use super::command::{self, Command};
use super::show;

/// How many frames `backtrace` shows unless it is told.
const USUAL_FRAMES: usize = 50;
const PROMPT: &str = "debug> ";

pub struct Session {
    editor: DefaultEditor,
    is_interactive: bool,
    /// Set once a pipe has no more commands.
    is_over: bool,
    /// The file that was named, which a bare line number is about until the program has moved.
    main: Option<String>,
    displays: Vec<String>,
    /// What an empty line repeats at a terminal.
    last_step: Option<Command>,
}

/// A paused program.
struct Pause<'a> {
    vm: &'a mut Vm,
    /// Outermost first.
    frames: &'a [Frame],
    selected: usize,
}

enum Reply {
    Text(String),
    Resume(Resume),
}

enum Failure {
    Mistake(String),
    Ended(Throw),
}

impl From<String> for Failure {
    fn from(message: String) -> Failure {
        Failure::Mistake(message)
    }
}

impl From<Throw> for Failure {
    fn from(throw: Throw) -> Failure {
        Failure::Ended(throw)
    }
}

/// A reader that has gone away ends the program quietly.
fn say(vm: &mut Vm, text: &str) -> JsResult<()> {
    writeln!(std::io::stdout(), "{text}").map_err(|_| tierup::host::exit(vm, 0))
}

fn number<T: std::str::FromStr>(text: &str, default: T) -> Result<T, String> {
    if text.is_empty() { Ok(default) } else { text.parse().map_err(|_| format!("`{text}` is not a number")) }
}

impl Client for Session {
    fn paused(&mut self, vm: &mut Vm, cause: Cause, frames: &[Frame]) -> JsResult<Resume> {
        if self.is_over {
            return if matches!(cause, Cause::Interrupt) {
                Err(tierup::host::exit(vm, 130))
            } else {
                Ok(Resume::Continue)
            };
        }
        let heading = match cause {
            Cause::Step => "Paused in".to_owned(),
            Cause::Breakpoint(id) => format!("Breakpoint {} in", id.0),
            Cause::FailedCondition(id, thrown) => {
                format!("The condition failed: {}\nBreakpoint {} in", show::exception(vm, thrown)?, id.0)
            }
            Cause::DebuggerStatement => "Debugger statement in".to_owned(),
            Cause::Interrupt => "Interrupted in".to_owned(),
            Cause::Returned(value) => format!("Returned {}\nPaused in", show::value(vm, value)?),
        };
        self.converse(vm, &heading, frames)
    }
}

impl Session {
    pub fn new(main: &Path) -> rustyline::Result<Session> {
        Ok(Session {
            editor: DefaultEditor::new()?,
            is_interactive: std::io::stdin().is_terminal(),
            is_over: false,
            main: Some(main.to_string_lossy().into_owned()),
            displays: Vec::new(),
            last_step: None,
        })
    }

    /// Any command that would resume the program ends this.
    pub fn after_exception(&mut self, vm: &mut Vm, frames: &[Frame]) -> JsResult<()> {
        if self.is_over { Ok(()) } else { self.converse(vm, "Uncaught exception in", frames).map(drop) }
    }

    fn converse(&mut self, vm: &mut Vm, heading: &str, frames: &[Frame]) -> JsResult<Resume> {
        let mut pause = Pause { vm, frames, selected: frames.len() - 1 };
        let frame = pause.frame();
        say(pause.vm, &format!("{heading} {}\n{}", show::frame(&frame), show::current_line(&frame)))?;
        if !self.displays.is_empty() {
            let text = pause.displays(&self.displays)?;
            say(pause.vm, &text)?;
        }
        loop {
            let Some(parsed) = self.read() else { continue };
            match parsed.map_err(Failure::from).and_then(|(command, rest)| self.obey(&mut pause, command, &rest)) {
                Ok(Reply::Text(text)) => say(pause.vm, &text)?,
                Ok(Reply::Resume(resume)) => {
                    self.main = None;
                    return Ok(resume);
                }
                Err(Failure::Mistake(message)) => _ = writeln!(std::io::stderr(), "error: {message}"),
                Err(Failure::Ended(throw)) => return Err(throw),
            }
        }
    }

    /// Gives nothing for a line that holds no command.
    fn read(&mut self) -> Option<Result<(Command, String), String>> {
        let plain = |command| Ok((command, String::new()));
        match self.editor.readline(if self.is_interactive { PROMPT } else { "" }) {
            Ok(line) if line.trim().is_empty() => self.last_step.filter(|_| self.is_interactive).map(plain),
            Ok(line) => {
                // History is a convenience, and a failed echo is noticed with the answer.
                let _ = (!self.is_interactive).then(|| writeln!(std::io::stdout(), "{PROMPT}{line}"));
                let _ = self.editor.add_history_entry(&line);
                let parsed = command::parse(line.trim());
                let command = parsed.as_ref().ok().map(|(command, _)| *command);
                self.last_step = command.filter(|command| matches!(command, Command::Step | Command::Next));
                Some(parsed)
            }
            Err(ReadlineError::Interrupted) => None,
            Err(ReadlineError::Io(error)) if error.kind() == std::io::ErrorKind::InvalidData => {
                Some(Err("the command is not valid UTF-8".to_owned()))
            }
            Err(_) if self.is_interactive => Some(plain(Command::Quit)),
            Err(_) => {
                self.is_over = true;
                Some(plain(Command::Continue))
            }
        }
    }

    fn obey(&mut self, pause: &mut Pause<'_>, command: Command, rest: &str) -> Result<Reply, Failure> {
        let (frame, debugger, innermost) = (pause.frame(), Debugger::of(pause.vm), pause.frames.len() - 1);
        Ok(Reply::Text(match command {
            Command::Continue => return Ok(Reply::Resume(Resume::Continue)),
            Command::Step => return Ok(Reply::Resume(Resume::Step)),
            Command::Next => return Ok(Reply::Resume(Resume::Next(pause.selected))),
            Command::Finish => return Ok(Reply::Resume(Resume::Finish(pause.selected))),
            Command::Quit => return Err(tierup::host::exit(pause.vm, 0).into()),
            Command::Break => {
                let spaced = format!(" {rest}");
                let (place, condition) = spaced.split_once(" if ").map_or((rest, None), |(a, b)| (a.trim(), Some(b)));
                pause.set_breakpoint(self.place(frame, place)?, condition.map(str::to_owned))?
            }
            Command::Delete => {
                let wanted = Some(number(rest, 0)?).filter(|_| !rest.is_empty());
                pause.remove_breakpoints(|it| wanted.is_none_or(|id| it.id.0 == id))?
            }
            Command::Clear => {
                let place = self.place(frame, rest)?;
                pause.remove_breakpoints(|it| it.is_at(&place))?
            }
            Command::Breakpoints if debugger.breakpoints.list().is_empty() => "No breakpoints".to_owned(),
            Command::Breakpoints => {
                debugger.breakpoints.list().iter().map(show::breakpoint).collect::<Vec<_>>().join("\n")
            }
            Command::Backtrace => pause.backtrace(number(rest, USUAL_FRAMES)?.max(1)),
            Command::Frame => pause.select(innermost.checked_sub(number(rest, innermost - pause.selected)?))?,
            Command::Up => pause.select(pause.selected.checked_sub(number(rest, 1)?))?,
            Command::Down => pause.select(pause.selected.checked_add(number(rest, 1)?))?,
            Command::Print => show::evaluation(pause.vm, frame, rest)?,
            Command::Locals => show::scopes(frame.scopes(pause.vm)?.iter().filter(|scope| scope.is_local)),
            Command::Scopes => show::scopes(frame.scopes(pause.vm)?.iter()),
            Command::Display => {
                self.displays.extend(Some(rest.to_owned()).filter(|text| !text.is_empty()));
                pause.displays(&self.displays)?
            }
            Command::Undisplay => {
                self.displays.retain(|text| !rest.is_empty() && text != rest);
                pause.displays(&self.displays)?
            }
            Command::List if rest.is_empty() => {
                show::listing(frame.source(), frame.source().line_column(frame.position()).0, &frame)?
            }
            Command::List => {
                let Place::Line { file, line } = self.place(frame, rest)? else {
                    return Err("`list` takes LINE or FILE:LINE".to_owned().into());
                };
                let mut sources = [frame.source()].into_iter().chain(debugger.breakpoints.sources());
                let source = sources.find(|source| names_file(&file, source));
                show::listing(source.ok_or_else(|| format!("{file} has not been loaded"))?, line, &frame)?
            }
            Command::Help => command::help(),
        }))
    }

    fn place(&self, frame: Frame, text: &str) -> Result<Place, String> {
        let own_file = frame.source().name.clone();
        let (file, line) = match text.rsplit_once(':') {
            Some((file, line)) => (file.to_owned(), line),
            None if text.is_empty() => {
                return Ok(Place::Line { file: own_file, line: frame.source().line_column(frame.position()).0 });
            }
            None if text.starts_with(|first: char| first.is_ascii_digit() || first == '-') => {
                (self.main.clone().unwrap_or(own_file), text)
            }
            None if text.contains(char::is_whitespace) => {
                return Err(format!("`{text}` is not LINE, FILE:LINE or FUNCTION"));
            }
            None => return Ok(Place::Function(text.trim_end_matches("()").to_owned())),
        };
        let number = line.parse().ok().filter(|&line| line > 0);
        Ok(Place::Line { file, line: number.ok_or_else(|| format!("`{line}` is not a line number"))? })
    }
}

impl Pause<'_> {
    fn frame(&self) -> Frame {
        self.frames[self.selected]
    }

    /// Frames are numbered from the innermost.
    fn numbered(&self, depth: usize) -> String {
        format!("#{} {}", self.frames.len() - 1 - depth, show::frame(&self.frames[depth]))
    }

    fn backtrace(&self, count: usize) -> String {
        let hidden = self.frames.len().saturating_sub(count);
        let rows = (hidden..self.frames.len()).rev().map(|depth| self.numbered(depth));
        rows.chain((hidden > 0).then(|| format!("... and {hidden} more"))).collect::<Vec<_>>().join("\n")
    }

    fn select(&mut self, depth: Option<usize>) -> Result<String, String> {
        let missing = || format!("there is no such frame; they run from 0 to {}", self.frames.len() - 1);
        self.selected = depth.filter(|&depth| depth < self.frames.len()).ok_or_else(missing)?;
        Ok(format!("{}\n{}", self.numbered(self.selected), show::current_line(&self.frame())))
    }

    fn displays(&mut self, displays: &[String]) -> JsResult<String> {
        let frame = self.frame();
        let row = |text: &String| Ok(format!("{text} = {}", show::evaluation(self.vm, frame, text)?));
        let rows = displays.iter().map(row).collect::<JsResult<Vec<_>>>()?;
        Ok(if rows.is_empty() { "No expressions are displayed".to_owned() } else { rows.join("\n") })
    }

    fn set_breakpoint(&mut self, place: Place, condition: Option<String>) -> Result<String, String> {
        let breakpoints = &mut Debugger::of(self.vm).edit().breakpoints;
        breakpoints.add(place, condition, self.vm.limit().stack_limit()).map(show::breakpoint)
    }

    fn remove_breakpoints(&mut self, is_unwanted: impl Fn(&Breakpoint) -> bool) -> Result<String, String> {
        match Debugger::of(self.vm).edit().breakpoints.remove(is_unwanted) {
            0 => Err("there is no such breakpoint; `breakpoints` lists them".to_owned()),
            1 => Ok("Removed 1 breakpoint".to_owned()),
            count => Ok(format!("Removed {count} breakpoints")),
        }
    }
}
