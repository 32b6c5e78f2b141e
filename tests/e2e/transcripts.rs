//! Keeps the output in Markdown pages true: those of the manual that show any, and those under `tests/transcripts`.
//!
//! A code block whose first line is a comment with a file's name makes that file. In a `console` block, each line that
//! starts with `$ ` is run by the shell, with the `debug> ` lines below it as its input, and must print what follows it.
//! `TIERUP_UPDATE=1 cargo test --test e2e -- transcripts` rewrites the pages instead.

use std::path::{Path, PathBuf};
use std::process::Command;

use libtest_mimic::{Failed, Trial};
use regex::Regex;

use crate::programs::MODES;

const PAGES: &[&str] = &["docs/debugger.md", "docs/dump.md", "docs/tour.md"];
/// In machine code, addresses change from run to run. So may the length of what loads one, and with it every offset.
const UNSTABLE: &str =
    r"(?m)^ +[0-9a-f]+ (?<start> [a-z]+)(?: \w+, 0x[0-9a-f]{6,}$| [0-9a-f]+$)?|\[rip \+ 0x[0-9a-f]+\]";

pub fn trials() -> Vec<Trial> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let tests = std::fs::read_dir(root.join("tests/transcripts")).expect("the folder is readable");
    let pages = PAGES.iter().map(|page| root.join(page)).chain(tests.map(|entry| entry.expect("it is listed").path()));
    let is_updating = std::env::var_os("TIERUP_UPDATE").is_some();
    let mut trials = Vec::new();
    for page in pages {
        // A page whose commands take `$MODE` must read the same in every one.
        let has_modes = std::fs::read_to_string(&page).expect("the page is readable").contains("$MODE");
        for (mode, flags) in &MODES[..if has_modes && !is_updating { MODES.len() } else { 1 }] {
            let name = page.strip_prefix(root).expect("the page is below the root").display();
            let name = if has_modes { format!("transcripts::{name}::{mode}") } else { format!("transcripts::{name}") };
            let page = page.clone();
            trials.push(Trial::test(name, move || check(page, flags, is_updating)));
        }
    }
    trials
}

fn check(page: PathBuf, mode: &str, is_updating: bool) -> Result<(), Failed> {
    let (expected, folder) = (std::fs::read_to_string(&page)?, tempfile::tempdir()?);
    let mut parts: Vec<String> = expected.split("```").map(String::from).collect();
    for block in parts.iter_mut().skip(1).step_by(2) {
        let (language, body) = block.split_once('\n').ok_or("a code block has no lines")?;
        let name =
            body.lines().next().and_then(|line| ["// ", ";; ", "# "].iter().find_map(|it| line.strip_prefix(it)));
        if language == "console" {
            let mut text = "console\n".to_owned();
            for session in format!("\n{body}").split("\n$ ").skip(1) {
                text += &replay(session, mode, folder.path())?;
            }
            *block = text;
        } else if let Some(name) = name {
            std::fs::write(folder.path().join(name), body)?;
        }
    }
    let actual = parts.join("```");
    let unstable = Regex::new(UNSTABLE)?;
    let [old, new] = [&expected, &actual].map(|text| unstable.replace_all(text, "$start"));
    if old != new && is_updating {
        std::fs::write(&page, actual)?;
    } else if old != new {
        let same = old.lines().zip(new.lines()).take_while(|(old, new)| old == new).count();
        let [old, new] = [old, new].map(|text| text.lines().skip(same).take(5).collect::<Vec<_>>().join("\n"));
        let advice = "If that is right: TIERUP_UPDATE=1 cargo test --test e2e -- transcripts";
        return Err(
            format!("{}:{} has\n{old}\n\nbut tierup prints\n{new}\n\n{advice}", page.display(), same + 1).into()
        );
    }
    Ok(())
}

/// Runs the first line of `session`, and gives that line with all that it printed.
fn replay(session: &str, mode: &str, folder: &Path) -> Result<String, Failed> {
    let command = session.lines().next().unwrap_or_default();
    let input = session.lines().filter_map(|line| line.strip_prefix("debug> ")).map(|line| format!("{line}\n"));
    let binaries = Path::new(env!("CARGO_BIN_EXE_tierup")).parent().expect("a file has a folder");
    let mut shell = Command::new("sh");
    shell.current_dir(folder).args(["-c", &format!("exec 2>&1; {command}")]).env("MODE", mode);
    shell.env("ROOT", env!("CARGO_MANIFEST_DIR"));
    shell.env("PATH", format!("{}:{}", binaries.display(), std::env::var("PATH")?));
    let mut shell = assert_cmd::Command::from_std(shell);
    let output = shell.write_stdin(input.collect::<String>()).timeout(std::time::Duration::from_secs(120)).output()?;
    let printed = String::from_utf8(output.stdout)?.replace(&format!("{}/", folder.canonicalize()?.display()), "");
    Ok(format!("$ {command}\n{printed}"))
}
