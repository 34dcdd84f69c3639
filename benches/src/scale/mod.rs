//! How time and memory grow with size and with use, and what it costs to refuse or to start.

mod probe;
mod process;

use anyhow::Result;
use tokio::runtime::Runtime;

pub(crate) use self::probe::answer;
use self::probe::{Excess, Probe};
use self::process::Holdings;
use crate::measure::{median, timed};
use crate::report::{Table, Target, memory, time};
use crate::speech;
use crate::upstream::Server;

pub(crate) fn run(runtime: &Runtime) -> Result<Vec<Table>> {
    // Downloads the voice, which would otherwise count against a probe.
    speech::engine(runtime, speech::DEFAULT_VOICE)?;
    let server = Server::start()?;
    [growth, refusals, endurance, start_up].iter().map(|table| table(server.port)).collect()
}

fn growth(port: u16) -> Result<Table> {
    let columns = &["Usual size", "Time", "At 10×", "Ratio", "Memory", "At 10×", "Ratio"];
    let mut table = Table::new("Ten times the size", columns);
    let works: [(&str, &dyn Fn(usize) -> Probe); 4] = [
        ("1,000 chats of 20 messages", &|n| Probe::Document { messages: 20 * n, copies: 1000 }),
        ("One chat of 1 MB", &|n| Probe::Document { messages: 5000 * n, copies: 1 }),
        ("Speech of 1,000 characters", &|n| Probe::Speech { chars: 1000 * n }),
        ("A reply of 2,000 chunks", &|n| Probe::Reply { port, chunks: 2000 * n }),
    ];
    for (work, probe) in works {
        let (usual, large) = (probe(1).run()?, probe(10).run()?);
        let cells = [
            time(usual.seconds),
            time(large.seconds),
            Target::AtMost(12.0).judge(large.seconds / usual.seconds),
            memory(usual.growth()),
            memory(large.growth()),
            Target::AtMost(12.0).judge(large.growth() as f64 / usual.growth() as f64),
        ];
        table.row(work, cells);
    }
    Ok(table)
}

fn refusals(port: u16) -> Result<Table> {
    let mut table = Table::new("Past a limit", &["Input", "Refused after", "Memory"]);
    for (input, excess) in [
        ("A document over 16 MiB", Excess::Document),
        ("A million nested arrays", Excess::Nesting),
        ("Speech of a million characters", Excess::Speech),
        ("A server's endless line", Excess::Line),
        ("A server's endless reply", Excess::Reply),
    ] {
        let findings = Probe::Refusal { port, excess }.run()?;
        table.row(input, [time(findings.seconds), memory(findings.growth())]);
    }
    Ok(table)
}

fn endurance(port: u16) -> Result<Table> {
    let columns = &["Work", "Before", "After a tenth", "After all", "Memory against a tenth"];
    let mut table = Table::new("Resident memory and open files", columns);
    for (work, probe) in [
        ("100,000 runs, 50 at a time", Probe::Runs { port }),
        ("100,000 streams, 1,000 at once", Probe::Crowds { port }),
    ] {
        let findings = probe.run()?;
        let (first, last) = (findings.after_first, findings.after_last);
        let held = |it: Holdings| format!("{}, {} files", memory(it.resident_bytes), it.open_files);
        let verdict =
            Target::AtMost(1.25).judge(last.resident_bytes as f64 / first.resident_bytes as f64);
        table.row(work, [held(findings.before), held(first), held(last), verdict]);
    }
    Ok(table)
}

fn start_up(port: u16) -> Result<Table> {
    let columns = &["Work", "Whole process", "Configuration to answer", "Peak memory"];
    let mut table = Table::new("Start-up", columns);
    let starts = (0..51).map(|_| timed(|| Probe::FirstRun { port }.run()));
    let starts = starts.collect::<Result<Vec<_>>>()?;
    let cells = [
        time(median(starts.iter().map(|(whole, _)| *whole))),
        time(median(starts.iter().map(|(_, findings)| findings.seconds))),
        memory(starts.iter().map(|(_, it)| it.after_last.peak_bytes).max().unwrap_or_default()),
    ];
    table.row("One run with a remote provider alone", cells);
    Ok(table)
}
