//! A report for a terminal, for a release note and for GitHub's runner. Each starts with the breaks.

use std::fmt::{self, Write};

use super::report::{Class, Finding, Level, Novelty, Report, short_name};
use super::sentence::{Sentence, code, one_line};

/// How many names a line has where the reader only needs an impression.
const FEW: usize = 6;

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut headings = Vec::new();
        for group in self.findings.chunk_by(|a, b| heading(a) == heading(b)) {
            headings.push(heading(&group[0]));
            writeln!(f, "{}", heading(&group[0]))?;
            for finding in group {
                let position = finding.position.as_ref().or(finding.base_position.as_ref());
                let position = position.map(|it| format!("{it}: ")).unwrap_or_default();
                let mut lines = finding.lines().into_iter();
                writeln!(f, "  {}{}", one_line(&position), lines.next().unwrap_or_default())?;
                lines.try_for_each(|line| writeln!(f, "    {line}"))?;
            }
        }
        for (title, lines) in [("Additions", self.summary(FEW, one_line)), ("Rust API", self.api())]
        {
            if !lines.is_empty() {
                writeln!(f, "{title}:")?;
                lines.iter().try_for_each(|line| writeln!(f, "  {line}"))?;
            }
        }
        for change in self.changes.iter().filter(|it| it.is_file) {
            let heading = format!("{}: {}", one_line(&change.schema), change.class);
            if !headings.contains(&heading) {
                writeln!(f, "{heading}")?;
                let mut sources = change.through.iter().filter(|_| change.class > Class::Additive);
                sources.try_for_each(|it| writeln!(f, "  through {}", one_line(it)))?;
            }
        }
        writeln!(f, "overall: {}", self.class)
    }
}

fn heading(finding: &Finding) -> String {
    match finding.level {
        Level::Breaking | Level::Undecided => {
            format!("{}: {}", one_line(&finding.schema), finding.level)
        }
        Level::Accepted => "Accepted:".to_owned(),
        Level::Note => "Notes:".to_owned(),
    }
}

impl Finding {
    /// What happened, and then the particulars, as plain text.
    fn lines(&self) -> Vec<String> {
        let id = self.id.as_deref().map(one_line).unwrap_or_default();
        let mut lines = match &self.refusal {
            Some((lead, reason)) => vec![format!("{lead} {id}"), one_line(reason)],
            None => vec![self.message.to_string()],
        };
        lines.extend(self.details.iter().map(Sentence::to_string));
        if !self.operations.is_empty() {
            lines.push(format!("in {}", list(self.operations.iter().map(|it| one_line(it)), 3)));
        }
        let base = self.base_position.iter().filter(|_| self.position.is_some());
        lines.extend(base.map(|it| format!("was at {}", one_line(&it.to_string()))));
        if self.id.is_some() && self.refusal.is_none() {
            lines.push(format!("id: {id}"));
        }
        lines
    }
}

impl Report {
    /// A release note in Markdown. All text from the schemas is in code spans.
    pub fn to_markdown(&self) -> String {
        let mut sections = Vec::new();
        let of = |levels: &[Level]| {
            let findings = self.findings.iter().filter(|it| levels.contains(&it.level));
            findings.map(item).collect::<Vec<_>>()
        };
        let bullets = |lines: Vec<String>| lines.iter().map(|it| format!("- {it}\n")).collect();
        // A break that the authors have accepted is a break for their users all the same.
        for (title, items) in [
            ("Breaking changes", of(&[Level::Breaking, Level::Accepted])),
            ("Changes that may break", of(&[Level::Undecided])),
            ("Additions", bullets(self.summary(usize::MAX, code))),
            ("Other changes", of(&[Level::Note])),
            ("Rust API", bullets(self.api.iter().map(|it| api_item(it)).collect())),
        ] {
            if !items.is_empty() {
                sections.push(format!("## {title}\n\n{}", items.concat()));
            }
        }
        if sections.is_empty() {
            sections.push("The same documents are valid as before.\n".to_owned());
        }
        sections.join("\n")
    }

    /// Workflow commands, which GitHub Actions shows at the lines of a pull request. A change of the Rust
    /// API is an error with `denies_api_changes`, and otherwise a warning.
    pub fn to_github(&self, denies_api_changes: bool) -> String {
        let mut output = String::new();
        let mut command = |name: &str, properties: String, lines: Vec<String>| {
            if !lines.is_empty() {
                writeln!(output, "::{name} {properties}::{}", data(&lines.join("\n")))
                    .expect("a string takes any text");
            }
        };
        for finding in &self.findings {
            let name = match finding.level {
                Level::Breaking | Level::Undecided => "error",
                Level::Accepted | Level::Note => "notice",
            };
            let position = finding.position.as_ref().or(finding.base_position.as_ref());
            let position =
                position.map(|it| format!("file={},line={},", property(&it.file), it.line));
            let title = property(&format!("{} ({})", short_name(&finding.schema), finding.level));
            command(
                name,
                format!("{}title={title}", position.unwrap_or_default()),
                finding.lines(),
            );
        }
        command("notice", "title=Additions".to_owned(), self.summary(FEW, one_line));
        let severity = if denies_api_changes { "error" } else { "warning" };
        command(severity, "title=Rust API".to_owned(), self.api());
        output + &format!("overall: {}\n", self.class)
    }

    fn api(&self) -> Vec<String> {
        self.api.iter().map(|it| one_line(it)).collect()
    }

    /// A line for each kind of addition, with at most `most` names in a list.
    fn summary(&self, most: usize, show: fn(&str) -> String) -> Vec<String> {
        let lines = self.additions.iter().map(|(kind, owners)| {
            let count: usize = owners.values().map(|names| names.len()).sum();
            let noun = kind.nouns()[usize::from(count != 1)];
            let lead = if *kind == Novelty::Wider {
                format!("old readers will refuse new documents, or may, of {count} {noun}")
            } else if *kind == Novelty::Narrower {
                format!("old documents are refused, or may be, by {count} {noun}")
            } else {
                format!("{count} new {noun}")
            };
            let groups = owners.iter().map(|(owner, names)| {
                let names = list(names.iter().map(|it| show(it)), most);
                if owner.is_empty() { names } else { format!("{} ({names})", show(owner)) }
            });
            format!("{lead}: {}", list(groups, most))
        });
        lines.collect()
    }
}

fn item(finding: &Finding) -> String {
    let position = finding.position.as_ref().or(finding.base_position.as_ref());
    let position = position.map(|it| format!(" ({})", code(&it.to_string()))).unwrap_or_default();
    let (subject, message) = (code(&short_name(&finding.schema)), finding.message.markdown());
    let mut details: Vec<_> = finding.details.iter().map(Sentence::markdown).collect();
    if !finding.operations.is_empty() {
        details.push(format!("in {}", list(finding.operations.iter().map(|it| code(it)), FEW)));
    }
    let details: String = details.iter().map(|it| format!("  - {it}\n")).collect();
    format!("- {subject}: {message}{position}\n{details}")
}

/// A change of the Rust API has its declarations in backticks already. The rest may have a file's name.
fn api_item(change: &str) -> String {
    let pieces = change.split('`').enumerate().map(|(at, piece)| {
        let is_prose =
            at % 2 == 0 && piece.chars().all(|c| c.is_alphanumeric() || " :,".contains(c));
        if is_prose { piece.to_owned() } else { code(piece) }
    });
    pieces.collect::<Vec<_>>().join(" ").split_whitespace().collect::<Vec<_>>().join(" ")
}

fn list(items: impl ExactSizeIterator<Item = String>, most: usize) -> String {
    let more = items.len().saturating_sub(most);
    let shown = items.take(most).collect::<Vec<_>>().join(", ");
    if more == 0 { shown } else { format!("{shown} and {more} more") }
}

/// The message of a workflow command.
fn data(text: &str) -> String {
    text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A")
}

/// The value of a property of a workflow command.
fn property(text: &str) -> String {
    data(&one_line(text)).replace(':', "%3A").replace(',', "%2C")
}
