//! The comparison of two versions from end to end: their operations, what those send, and the rest.

use std::borrow::Cow;
use std::collections::HashMap;

use anyhow::Result;

use super::comparison::Comparison;
use super::inclusion::Side;
use super::keys::{self, Keys};
use super::operations::{self, Role};
use super::outcome::{Outcome, Place};
use super::policy::{Policy, Usage};
use super::report::{Report, short_name};
use super::rust_api;
use super::verdict::Verdicts;
use super::version::Version;
use super::view::{View, used_by_operations};
use crate::codegen::Generated;
use crate::ir::Program;
use crate::schema::{Keyword, Model};
use crate::{Options, lower};

/// With `is_sole`, each side is one file, and their names don't have to agree. `uncompared` has an outcome
/// for whatever could not be given to either side.
pub(super) fn judge(
    generated: [&Generated; 2],
    policy: &Policy,
    is_sole: bool,
    uncompared: Vec<Outcome>,
) -> Result<Report> {
    let models = generated.map(without_idle_formats);
    let models = [&*models[0], &*models[1]];
    let mut verdicts = Verdicts::new(policy);
    // Without an old version, nothing is known to be an addition.
    if models[0].files.is_empty() && !uncompared.is_empty() {
        verdicts.add(&uncompared, Usage::Direct);
        return Ok(verdicts.finish(models, Vec::new()));
    }
    let mut keys = Keys::of_files(models, is_sole);
    let (of_operations, roles) = operations::compare(models, &keys);
    let pairs = roles.iter().filter_map(|role| Some([role.schemas[0]?, role.schemas[1]?]));
    keys::match_roles(&mut keys, models, pairs);
    keys::match_definitions(&mut keys, models);

    let mut outcomes = compare_direct(models, &keys, is_sole)?;
    let former_names =
        outcomes.iter().filter_map(|it| Some((it.name.clone(), it.former_name.clone()?)));
    let former_names: HashMap<_, _> = former_names.collect();
    outcomes.extend(of_operations.into_iter().chain(uncompared));
    verdicts.add(&outcomes, Usage::Direct);
    for usage in [Usage::Incoming, Usage::Outgoing] {
        let roles: Vec<_> = roles.iter().filter(|it| it.usage == usage).collect();
        if !roles.is_empty() {
            let mut outcomes = compare_roles(models, &keys, &roles, usage)?;
            outcomes.iter_mut().for_each(|it| it.former_name = former_names.get(&it.name).cloned());
            verdicts.add(&outcomes, usage);
        }
    }
    Ok(verdicts.finish(models, rust_api::changes(generated, is_sole)))
}

/// A `format` that the jsonschema crate does not know refuses nothing, even if formats are asserted. One that
/// has a type of the user's does, in ways that only that type knows.
fn without_idle_formats(generated: &Generated) -> Cow<'_, Model> {
    let mut model = Cow::Borrowed(&generated.model);
    for id in generated.model.ids() {
        let Some(format) = generated.model[id].text(Keyword::AssertedFormat) else { continue };
        if !crate::sample::is_known_format(format)
            && !generated.options.formats.contains_key(format)
        {
            model.to_mut()[id].keywords.shift_remove(&Keyword::AssertedFormat);
        }
    }
    model
}

/// Verdicts are the schemas' own, so the user's types play no part.
fn types([old, new]: [&Model; 2]) -> Result<[Program; 2]> {
    let lower = |model| lower::lower(model, &Options::default(), &lower::Substitutes::default());
    Ok([lower(old)?, lower(new)?])
}

/// The schemas that no operation used, in the direction that the policy gives.
fn compare_direct(models: [&Model; 2], keys: &[Keys; 2], is_sole: bool) -> Result<Vec<Outcome>> {
    let programs = types(models)?;
    let versions = [0, 1].map(|side| Version::new(models[side], &programs[side], &keys[side]));
    let of_operations = models.map(used_by_operations);
    let mut comparison = Comparison::new(&versions);
    comparison.note_presence(&of_operations, is_sole);
    comparison.note_annotations();
    for outcome in comparison.outcomes.iter_mut().filter(|it| !it.remarks.is_empty()) {
        let around =
            models[1].operations.iter().find(|it| outcome.location.is_within(&it.location));
        around.into_iter().for_each(|it| outcome.name = operations::name(&it.document, it));
    }
    let is_direct = |at: &usize| {
        versions[0]
            .named
            .get(comparison.keys[*at])
            .is_some_and(|(id, _)| !of_operations[0].contains(id))
    };
    let starts: Vec<_> = (0..comparison.keys.len()).filter(is_direct).collect();
    comparison.run(&starts);
    Ok(comparison.outcomes)
}

/// The schemas of what travels one way.
fn compare_roles(
    models: [&Model; 2],
    keys: &[Keys; 2],
    roles: &[&Role],
    usage: Usage,
) -> Result<Vec<Outcome>> {
    let views = [0, 1].map(|side| View::new(models[side], usage, roles, side));
    let programs = types([&views[0].model, &views[1].model])?;
    let versions =
        [0, 1].map(|side| Version::new(&views[side].model, &programs[side], &keys[side]));
    let mut comparison = Comparison::new(&versions);
    let mut starts = Vec::new();
    for (role, entry) in roles.iter().zip(&views[1].entries) {
        let at = comparison.owner(Side::New, &views[1].model[*entry].location);
        comparison.entries.insert(at, role.schemas);
        comparison.outcomes[at].place = Place::at(&role.location);
        starts.push(at);
        // What is written within an operation is listed under that.
        let own = [Side::Old, Side::New].into_iter().filter_map(|side| {
            let model = models[side as usize];
            let id = role.schemas[side as usize].filter(|id| model.is_of_operation(*id))?;
            let location = &model[id].location;
            location.pointer.starts_with("/paths/").then(|| comparison.owner(side, location))
        });
        for at in own.chain([at]).collect::<Vec<_>>() {
            let outcome = &mut comparison.outcomes[at];
            if !outcome.location.pointer.is_empty() {
                outcome.name.clone_from(&role.operation);
            }
        }
    }
    comparison.run(&starts);
    let (mut outcomes, side) = (comparison.outcomes, usize::from(usage == Usage::Outgoing));
    for (role, start) in roles.iter().zip(starts) {
        for at in [side, 0]
            .into_iter()
            .flat_map(|side| Outcome::closure(&outcomes, [start], side))
            .collect::<Vec<_>>()
        {
            outcomes[at].uses.insert(format!("{} of {}", role.part, short_name(&role.operation)));
        }
    }
    Ok(outcomes)
}
