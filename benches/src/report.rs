//! Results, printed as Markdown tables.

use std::io::Write;

use anyhow::Result;
use tabwriter::TabWriter;

pub(crate) struct Table {
    title: String,
    columns: &'static [&'static str],
    rows: Vec<Vec<String>>,
}

impl Table {
    pub(crate) fn new(title: impl Into<String>, columns: &'static [&'static str]) -> Self {
        Self { title: title.into(), columns, rows: Vec::new() }
    }

    pub(crate) fn row(&mut self, label: impl Into<String>, cells: impl Into<Vec<String>>) {
        self.rows.push([vec![label.into()], cells.into()].concat());
    }

    pub(crate) fn print(&self) -> Result<()> {
        let mut out = TabWriter::new(std::io::stdout()).padding(1);
        writeln!(out, "{}\n", self.title)?;
        writeln!(out, "| {}\t|", self.columns.join("\t| "))?;
        writeln!(out, "{}|", "| ---\t".repeat(self.columns.len()))?;
        for row in &self.rows {
            writeln!(out, "| {}\t|", row.join("\t| "))?;
        }
        writeln!(out)?;
        Ok(out.flush()?)
    }
}

/// What a ratio should be.
#[derive(Clone, Copy)]
pub(crate) enum Target {
    AtLeast(f64),
    AtMost(f64),
}

impl Target {
    /// The ratio, beside this target and whether it was met.
    pub(crate) fn judge(self, measured: f64) -> String {
        let (is_met, sign, bound) = match self {
            Self::AtLeast(bound) => (measured >= bound, '≥', bound),
            Self::AtMost(bound) => (measured <= bound, '≤', bound),
        };
        let verdict = if is_met { "met" } else { "MISSED" };
        format!("{} ({sign} {bound}: {verdict})", ratio(measured))
    }
}

pub(crate) fn ratio(value: f64) -> String {
    format!("{}×", figure(value))
}

pub(crate) fn time(seconds: f64) -> String {
    scaled(seconds, &[(1.0, "s"), (1e-3, "ms"), (1e-6, "µs")], (1e-9, "ns"))
}

pub(crate) fn memory(bytes: u64) -> String {
    scaled(bytes as f64, &[(1e9, "GB"), (1e6, "MB"), (1e3, "kB")], (1.0, "B"))
}

fn scaled(value: f64, larger: &[(f64, &str)], smallest: (f64, &str)) -> String {
    let (size, unit) = larger.iter().find(|(size, _)| value >= *size).unwrap_or(&smallest);
    format!("{} {unit}", figure(value / size))
}

/// With as many decimals as a measurement of this size deserves.
pub(crate) fn figure(value: f64) -> String {
    let decimals = [100.0, 10.0, 0.1].iter().filter(|&&bound| value < bound).count();
    format!("{value:.decimals$}")
}
