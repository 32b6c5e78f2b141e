//! A comparison as text, as Markdown for a pull request, or as JSON.

use anyhow::bail;

use super::{Comparison, Finding, Verdict};
use crate::results::FORMAT;
use crate::summary::Metric;
use crate::text::{self, one_line};

const HEADING: [&str; 8] = ["benchmark", "config", "verdict", "old", "new", "change", "interval", "note"];

#[derive(Clone, Copy, Debug)]
pub enum Format {
    Text,
    Markdown,
    Json,
}

impl std::str::FromStr for Format {
    type Err = anyhow::Error;

    fn from_str(name: &str) -> anyhow::Result<Self> {
        Ok(match name {
            "text" => Self::Text,
            "markdown" => Self::Markdown,
            "json" => Self::Json,
            _ => bail!("expected text, markdown or json"),
        })
    }
}

impl Comparison {
    pub fn render(&self, format: Format) -> String {
        match format {
            Format::Text => self.text(),
            Format::Markdown => self.markdown(),
            Format::Json => {
                let report =
                    serde_json::json!({"format": FORMAT, "threshold": self.threshold.0, "benchmarks": self.findings});
                format!("{report:#}\n")
            }
        }
    }

    /// `1 slower, 20 same`
    pub fn tally(&self) -> String {
        let tally = |verdict| {
            let count = self.findings.iter().filter(|finding| finding.verdict == verdict).count();
            (count > 0).then(|| format!("{count} {verdict}"))
        };
        Verdict::ALL.into_iter().filter_map(tally).collect::<Vec<_>>().join(", ")
    }

    fn subject(&self) -> String {
        match self.metric {
            Some(Metric::Counts) => "Deopt counts".to_owned(),
            Some(metric) => format!("Benchmarks ({metric}), at a threshold of {}%", self.threshold.0),
            None => format!("Benchmarks, at a threshold of {}%", self.threshold.0),
        }
    }

    fn text(&self) -> String {
        let rows: Vec<[String; 8]> =
            [HEADING.map(str::to_owned)].into_iter().chain(self.findings.iter().map(cells)).collect();
        let figures = text::columns(&rows.iter().map(|row| row[..7].to_vec()).collect::<Vec<_>>(), 3);
        let width = figures.lines().map(|line| line.chars().count()).max().unwrap_or(0);
        let line = |(figures, row): (&str, &[String; 8])| format!("{figures:width$}  {}", row[7]).trim_end().to_owned();
        let table: Vec<String> = figures.lines().zip(&rows).map(line).collect();
        format!("{}\n\n{}: {}\n", table.join("\n"), self.subject(), self.tally())
    }

    /// What needs attention comes first, and the rest is folded away.
    fn markdown(&self) -> String {
        let mut findings: Vec<&Finding> = self.findings.iter().collect();
        findings.sort_by_key(|finding| finding.verdict);
        let (notable, same): (Vec<_>, Vec<_>) =
            findings.into_iter().partition(|finding| finding.verdict != Verdict::Same);
        let table = |findings: Vec<&Finding>| {
            let row = |finding| format!("| {} |\n", cells(finding).map(|cell| escape(&cell)).join(" | "));
            let rows: String = findings.into_iter().map(row).collect();
            format!("| {} |\n| --- | --- | --- | --: | --: | --: | --: | --- |\n{rows}\n", HEADING.join(" | "))
        };
        let mut page = format!("### {}: {}\n\n", self.subject(), self.tally());
        if !notable.is_empty() {
            page += &table(notable);
        }
        if !same.is_empty() {
            page += &format!("<details><summary>{} unchanged</summary>\n\n{}</details>\n\n", same.len(), table(same));
        }
        page
    }
}

fn cells(finding: &Finding) -> [String; 8] {
    let figure = |value: Option<f64>| Some(finding.metric?.show(value?));
    let change = |ratio: f64| match ratio {
        ..10.0 => format!("{:+.1}%", (ratio - 1.0) * 100.0),
        _ => text::times(ratio),
    };
    let notes = [
        finding.reason.as_deref(),
        finding.changed.then_some("source changed"),
        (finding.metric == Some(Metric::Launch)).then_some("launch to result"),
    ];
    [
        finding.id.to_string(),
        finding.config.clone(),
        finding.verdict.to_string(),
        figure(finding.old).unwrap_or_default(),
        figure(finding.new).unwrap_or_default(),
        finding.ratio.map(change).unwrap_or_default(),
        finding.interval.map(|[low, high]| format!("{} to {}", change(low), change(high))).unwrap_or_default(),
        notes.into_iter().flatten().collect::<Vec<_>>().join("; "),
    ]
    .map(|cell| one_line(&cell, 600))
}

fn escape(text: &str) -> String {
    let escape = |c: char| match c {
        '<' => "&lt;".to_owned(),
        '>' => "&gt;".to_owned(),
        '&' => "&amp;".to_owned(),
        // A space of no width keeps a name from notifying somebody.
        '@' => "@&#8203;".to_owned(),
        '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '~' | '!' | '$' | '#' => format!("\\{c}"),
        _ => c.to_string(),
    };
    text.chars().map(escape).collect()
}
