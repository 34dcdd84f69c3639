//! Planning a route.

use anyhow::{Result, ensure};
use nearside::contracts::{RoutePlannerInput, decode};
use nearside::planner::plan;

use crate::documents::planner_input;
use crate::measure::{call, per_call};
use crate::report::{Table, Target, time};

pub(crate) fn run() -> Result<Vec<Table>> {
    let json = planner_input(8, 200);
    let [planning, decoding, more_voices, more_providers] = per_call([
        &call(&checked(8, 200)?, plan),
        &call(json.as_str(), decode::<RoutePlannerInput>),
        &call(&checked(8, 2000)?, plan),
        &call(&checked(80, 2000)?, plan),
    ])?;

    let mut table = Table::new("Plan", &["Input", "Planning", "Beside", "Its time", "Ratio"]);
    for (input, ours, beside, theirs, most) in [
        ("8 providers, 200 voices", planning, "decoding that input", decoding, 0.1),
        ("8 providers, 2,000 voices", more_voices, "the first row", planning, 12.0),
        ("80 providers, 2,000 voices", more_providers, "the first row", planning, 12.0),
    ] {
        let ratio = Target::AtMost(most).judge(ours / theirs);
        table.row(input, [time(ours), beside.to_owned(), time(theirs), ratio]);
    }
    Ok(vec![table])
}

/// An input that is known to take real work: voices to choose, and refusals to put into words.
fn checked(providers: usize, voices: usize) -> Result<RoutePlannerInput> {
    let input = decode(&planner_input(providers, voices))?;
    let plan = plan(&input);
    let with_voice = plan.candidates.iter().filter(|candidate| candidate.voice.is_some()).count();
    ensure!(
        (with_voice, plan.rejected_providers.len()) == (providers / 4 * 3, providers / 4),
        "the plan should refuse the cloud providers and bind a voice on each of the others"
    );
    Ok(input)
}
