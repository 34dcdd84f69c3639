//! Answers each line of standard input, `GROUP JSON`, with a line: `valid JSON`, `invalid WHY` or
//! `fault WHY`.

use std::io::{BufRead, Write};

use crate::runtime::{Contract, Validate, decode};

pub(crate) type Group = (&'static str, fn(&str) -> String);

pub(crate) fn answer<T: Contract + Validate + PartialEq>(json: &str) -> String {
    let from_value = serde_json::from_str(json).and_then(serde_json::from_value::<T>);
    match (decode::<T>(json), serde_json::from_str::<T>(json), from_value) {
        (Err(error), Err(_), Err(_)) => format!("invalid {:?}", error.to_string()),
        (Ok(value), Ok(second), Ok(third)) if value == second && value == third => {
            match (value.check(), serde_json::to_string(&value)) {
                (Ok(()), Ok(json)) => format!("valid {json}"),
                _ => "fault the decoded value does not validate or encode".to_owned(),
            }
        }
        _ => "fault decode, from_str and from_value disagree".to_owned(),
    }
}

pub(crate) fn run(groups: &[Group]) -> std::io::Result<()> {
    let mut output = std::io::stdout().lock();
    for line in std::io::stdin().lock().lines() {
        let line = line?;
        let (name, json) = line.split_once(' ').unwrap_or_default();
        let group = groups.iter().find(|group| group.0 == name);
        let answer = group.and_then(|(_, answer)| std::panic::catch_unwind(|| answer(json)).ok());
        writeln!(output, "{}", answer.as_deref().unwrap_or("fault the decoder panicked"))?;
    }
    Ok(())
}
