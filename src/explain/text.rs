//! An explanation as text for a terminal. Whatever comes from the program has its control characters replaced.

use std::fmt::Write;

use tierup_backend::Language;

use super::model::{Deopt, Explanation, Finding, HotFunction, Place};
use super::words::{about, count, list, percent, times};

const WIDTH: usize = 100;
const MAX_OTHER_LINES: usize = 4;

fn location(place: &Place) -> String {
    if place.line == 0 { place.file.clone() } else { format!("{}:{}:{}", place.file, place.line, place.column) }
}

fn deopt_heading(Deopt { place, reason, count, cost_ms, .. }: &Deopt) -> String {
    format!("{} in {}: {reason}, {}, {cost_ms:.1} ms lost", location(place), place.function, times(*count))
}

struct Page {
    text: String,
    /// The most rows in a section.
    rows: usize,
}

impl Page {
    fn line(&mut self, indent: usize, text: &str) {
        let harmless = |character: char| {
            if character == '\t' {
                ' '
            } else if character.is_control() {
                '\u{fffd}'
            } else {
                character
            }
        };
        let text: String = text.chars().map(harmless).collect();
        // Writing to a string cannot fail.
        let _ = writeln!(self.text, "{}", format!("{:indent$}{text}", "").trim_end());
    }

    /// Wraps text, with the later lines under the end of `label`.
    fn paragraph(&mut self, indent: usize, label: &str, text: &str) {
        let (mut line, mut is_fresh) = (label.to_owned(), true);
        for word in text.split(' ') {
            if !is_fresh && indent + line.chars().count() + word.chars().count() >= WIDTH {
                self.line(indent, &std::mem::replace(&mut line, " ".repeat(label.chars().count())));
            } else if !is_fresh {
                line.push(' ');
            }
            line += word;
            is_fresh = false;
        }
        self.line(indent, &line);
    }

    fn source(&mut self, indent: usize, place: &Place) {
        if !place.source.is_empty() {
            self.line(indent, &format!("| {}", place.source));
            self.line(indent, &format!("| {}^", " ".repeat(place.caret.min(place.source.chars().count()))));
        }
    }

    fn section<T>(&mut self, title: &str, items: &[T], mut show: impl FnMut(&mut Page, usize, &T)) {
        if !items.is_empty() {
            self.line(0, "");
            self.line(0, title);
            items.iter().take(self.rows).enumerate().for_each(|(index, item)| show(self, index, item));
        }
        if items.len() > self.rows {
            self.line(2, &format!("… and {} more, which --all shows", count((items.len() - self.rows) as u64)));
        }
    }

    fn finding(&mut self, index: usize, finding: &Finding) {
        let deopts = match finding.deopts {
            0 => String::new(),
            deopts => format!("; deoptimized {}", times(deopts)),
        };
        self.line(0, "");
        self.line(
            0,
            &format!("{:>2}. {} (estimated cost {}{deopts})", index + 1, finding.title, percent(finding.share)),
        );
        self.line(4, &format!("{} in {}", location(&finding.place), finding.place.function));
        self.source(4, &finding.place);
        self.paragraph(4, "", &finding.detail);
        for cause in &finding.causes {
            self.paragraph(4, "Cause:  ", &format!("{} {}", location(&cause.place), cause.what));
            self.line(12, &format!("| {}", cause.place.source));
        }
        if !finding.also.is_empty() {
            let shown = if self.rows == usize::MAX { usize::MAX } else { MAX_OTHER_LINES };
            let mut places: Vec<_> = finding.also.iter().take(shown).map(location).collect();
            places.extend((finding.also.len() > shown).then(|| "and others".to_owned()));
            self.paragraph(4, "Also:   ", &places.join(", "));
        }
        self.paragraph(4, "Change: ", &finding.advice);
    }

    fn function(&mut self, _: usize, function: &HotFunction) {
        let tier = match (function.tier, function.language) {
            (Some(tier), _) => tier.name(),
            (None, Language::Regexp) => "regexp",
            (None, _) => "built-in",
        };
        let (own, total, place) = (percent(function.share), percent(function.total_share), &function.place);
        self.line(2, &format!("{own:>5}  {total:>5}  {tier:11}  {}  {}", place.function, location(place)));
        function.why.iter().for_each(|why| self.paragraph(29, "(", &format!("{why})")));
    }

    fn deopt(&mut self, _: usize, deopt: &Deopt) {
        let place = &deopt.place;
        self.line(0, "");
        self.line(2, &deopt_heading(deopt));
        self.source(4, place);
        if deopt.optimized != [place.function.as_str()] {
            self.paragraph(4, "Slowed:  ", &list(deopt.optimized.iter().cloned(), "and"));
        }
        self.paragraph(4, "Assumed: ", &deopt.assumed);
        self.paragraph(4, "Arrived: ", &deopt.arrived);
        self.paragraph(4, "Change:  ", &deopt.advice);
    }
}

impl Explanation {
    /// Shows at most `rows` entries in each section.
    pub fn to_text(&self, rows: usize) -> String {
        let (mut page, shares) = (Page { text: String::new(), rows }, &self.shares);
        let parts = [
            (shares.optimizing, "in optimized code"),
            (shares.baseline, "in baseline code"),
            (shares.interpreter, "in the interpreter"),
            (shares.built_ins, "in built-ins"),
            (shares.compiler, "compiling"),
            (shares.collector, "collecting garbage"),
            (shares.other, "elsewhere in the engine"),
        ];
        let parts: Vec<_> =
            parts.iter().filter(|part| part.0 > 0.0).map(|part| format!("{} {}", percent(part.0), part.1)).collect();
        let colon = if parts.is_empty() { "" } else { ": " };
        page.paragraph(0, "", &format!("The program worked for {:.0} ms{colon}{}.", self.time_ms, parts.join(", ")));
        self.notes.iter().for_each(|note| page.paragraph(0, "Note: ", note));

        if self.findings.is_empty() {
            page.line(0, "");
            page.line(0, "No findings: nothing in the hot code keeps the engine from running it well.");
        }
        page.section("Findings, costliest first", &self.findings, Page::finding);
        page.section(
            "Hot functions: own time, time with what they call, and the tier reached",
            &self.functions,
            Page::function,
        );
        let (first_runs, surprises): (Vec<_>, Vec<_>) =
            self.deopts.iter().partition(|deopt| deopt.reason == "unreached");
        page.section(
            "Deopts: optimized code met something that it was not made for, and was thrown away",
            &surprises,
            |page, index, deopt| page.deopt(index, deopt),
        );
        let title = "Deopts for code that ran for the first time, which is usual while a program warms up";
        page.section(title, &first_runs, |page, _, deopt| {
            page.line(2, &deopt_heading(deopt));
            page.line(4, &format!("| {}", deopt.place.source));
        });
        page.section(
            "Invalidations: something that optimized code took for a constant was changed",
            &self.invalidations,
            Page::deopt,
        );
        page.section(
            "Megamorphic sites: too many shapes or callees for a fast path",
            &self.megamorphic,
            |page, _, site| {
                let what = if site.kind == "call" { "callees" } else { "shapes" };
                let seen =
                    if site.variants > 1 { format!("{} {what}", site.variants) } else { "hash tables".to_owned() };
                page.line(
                    2,
                    &format!(
                        "{} in {}: {seen} in {} runs",
                        location(&site.place),
                        site.place.function,
                        about(site.runs)
                    ),
                );
            },
        );
        page.section(
            "Calls that were not inlined, with the time of the call and its callee",
            &self.not_inlined,
            |page, _, call| {
                let callee = call.callee.as_ref().map_or(String::new(), |callee| format!(", calling {callee}"));
                let text = format!("{} in {}{callee}: {}", location(&call.place), call.place.function, call.why);
                page.paragraph(2, &format!("{:>5}  ", percent(call.share)), &text);
            },
        );
        page.text
    }
}
