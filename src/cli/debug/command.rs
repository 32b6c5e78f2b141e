//! The debugger's commands, declared once. Parsing and `help` derive from the table.

macro_rules! commands {
    ($($command:ident [$($name:literal),*] $operands:literal $help:literal;)*) => {
        #[derive(Clone, Copy, PartialEq, Eq)]
        pub enum Command { $($command),* }

        const TABLE: &[(Command, &[&str], &str, &str)] = &[$((Command::$command, &[$($name),*], $operands, $help)),*];
    };
}

commands! {
    Continue ["continue", "c", "cont", "run", "r"] "" "Run to the next breakpoint";
    Step ["step", "s"] "" "Run to the next statement, into calls";
    Next ["next", "n"] "" "Run to the next statement, over calls";
    Finish ["finish", "out", "o", "fin"] "" "Run until the selected frame returns";
    Break ["break", "b", "sb", "setBreakpoint"] "[PLACE] [if EXPR]" "Pause at LINE, FILE:LINE or FUNCTION";
    Delete ["delete", "d"] "[NUMBER]" "Remove a breakpoint, or all of them";
    Clear ["clear", "cb", "clearBreakpoint"] "[PLACE]" "Remove the breakpoints at a place";
    Breakpoints ["breakpoints"] "" "List the breakpoints";
    Backtrace ["backtrace", "bt", "where"] "[COUNT]" "Show the call stack";
    Frame ["frame", "f"] "[NUMBER]" "Select a frame, or show the selected one";
    Up ["up"] "[COUNT]" "Select the caller";
    Down ["down"] "[COUNT]" "Select the callee";
    Print ["print", "p", "exec", "eval"] "EXPR" "Evaluate JavaScript in the selected frame";
    Locals ["locals", "args"] "" "Show the frame's own variables";
    Scopes ["scopes", "scope"] "" "Show the whole scope chain";
    Display ["display", "watch"] "[EXPR]" "Show an expression at every pause";
    Undisplay ["undisplay", "unwatch"] "[EXPR]" "Stop showing it, or all of them";
    List ["list", "l"] "[[FILE:]LINE]" "Show the source around a line";
    Help ["help", "h", "?"] "" "Show this list";
    Quit ["quit", "q", "exit", ".exit"] "" "End the program";
}

/// A line's command and its operands. As in gdb, `info` may go first, and as in `node inspect`, operands may be written
/// like the arguments of a call.
pub fn parse(line: &str) -> Result<(Command, String), String> {
    let (name, rest) = line.split_at(line.find([' ', '\t', '(']).unwrap_or(line.len()));
    let name = match (name, rest.trim()) {
        ("info" | "i", "b" | "break") => return parse("breakpoints"),
        ("info" | "i", subject @ ("breakpoints" | "locals" | "args" | "scope" | "scopes" | "frame")) => {
            return parse(subject);
        }
        ("info" | "i", _) => return Err("`info` takes breakpoints, locals, scope or frame".to_owned()),
        _ => name,
    };
    let Some(&(command, names, operands, _)) = TABLE.iter().find(|(_, names, ..)| names.contains(&name)) else {
        return Err(format!("there is no command `{name}`; `help` lists them, and `print` evaluates JavaScript"));
    };
    let arguments = rest.strip_prefix('(').and_then(|rest| rest.strip_suffix(')'));
    let rest = match arguments.filter(|_| command != Command::Print) {
        Some(text) if matches!(command, Command::Display | Command::Undisplay) => unquoted(text).to_owned(),
        Some(list) => list.split(',').map(unquoted).collect::<Vec<_>>().join(":"),
        None => rest.trim().to_owned(),
    };
    match operands {
        "" if !rest.is_empty() => Err(format!("`{}` takes nothing after it", names[0])),
        "EXPR" if rest.is_empty() => Err(format!("`{}` needs an expression", names[0])),
        _ => Ok((command, rest)),
    }
}

fn unquoted(text: &str) -> &str {
    let text = text.trim();
    ['\'', '"'].iter().find_map(|&quote| text.strip_prefix(quote)?.strip_suffix(quote)).unwrap_or(text)
}

pub fn help() -> String {
    let row = |(_, names, operands, help): &(Command, &[&str], &str, &str)| {
        let others = if names.len() > 1 { format!(" ({})", names[1..].join(", ")) } else { String::new() };
        format!("\n  {:<25} {help}{others}", format!("{} {operands}", names[0]))
    };
    format!("Commands:{}", TABLE.iter().map(row).collect::<String>())
}
