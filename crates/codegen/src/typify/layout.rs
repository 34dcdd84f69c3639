//! Runs typify, and turns its panics and its unusable code into refusals.

use std::cell::Cell;
use std::collections::{BTreeMap, HashSet};
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

use anyhow::{Result, bail};
use schemars::schema::Schema;
use typify::{TypeSpace, TypeSpaceSettings};

use super::settings::{check_names, settings};
use super::translate::translate;
use super::types::Types;
use crate::Options;
use crate::refusal::{Location, Refusal, Refusals};
use crate::schema::Model;

/// The crates that typify's code may name, and what is asked of each.
const DEPENDENCIES: [(&str, &str); 7] = [
    ("chrono", r#"{ version = "0.4", features = ["serde"] }"#),
    ("jiff", r#"{ version = "0.2", features = ["serde"] }"#),
    ("regress", r#""0.12""#),
    ("serde", r#"{ version = "1", features = ["derive"] }"#),
    ("serde_json", r#""1""#),
    ("url", r#"{ version = "2", features = ["serde"] }"#),
    ("uuid", r#"{ version = "1", features = ["serde"] }"#),
];

/// The search for the schemas at fault runs typify several times for each.
const MAX_REFUSALS: usize = 10;

struct Definition {
    name: String,
    location: Location,
    schema: Schema,
}

/// `unused` has a warning for each `x-rust-type` that is not to be used.
pub(crate) fn lay_out(model: &Model, options: &Options, unused: &[Refusal]) -> Result<Types> {
    let (settings, translation) = (settings(options)?, translate(model, options, unused)?);
    let definitions = translation.definitions.into_iter().map(|(name, (location, json))| {
        let schema = serde_json::from_value(json).expect("the translation is draft 7");
        Definition { name, location, schema }
    });
    let definitions: Vec<_> = definitions.collect();
    let file = match run(&settings, &definitions) {
        Ok(file) => file,
        Err(cause) => {
            let mut refusals = Vec::new();
            blame(&settings, &definitions, &definitions, &mut refusals);
            if refusals.is_empty() {
                bail!(
                    "typify can't lay out the schemas of {} together: {cause}",
                    model.files[0].0.file
                );
            }
            return Err(Refusals(refusals).into());
        }
    };
    let declared =
        file.items.iter().filter_map(declaration).map(|(name, _)| name.to_string()).collect();
    check_names(options, &declared, |name| definitions.iter().any(|it| it.name == name))?;
    let code = prettyplease::unparse(&file);
    let dependencies = dependencies(&code, options);
    Ok(Types { code, dependencies, unenforced: translation.unenforced })
}

fn dependencies(code: &str, options: &Options) -> Vec<String> {
    let lines: Vec<_> = code.lines().filter(|it| !it.trim_start().starts_with("///")).collect();
    let is_named =
        |name: &str| name == "serde" || lines.iter().any(|it| it.contains(&format!("{name}::")));
    let needed = DEPENDENCIES.into_iter().filter(|(name, _)| is_named(name));
    let mut all: BTreeMap<_, _> = needed.map(|(name, value)| (name, value.to_owned())).collect();
    all.extend(options.dependencies.iter().map(|(name, value)| (&**name, value.to_string())));
    all.into_iter().map(|(name, value)| format!("{name} = {value}")).collect()
}

/// The code, or why there is none.
fn run(settings: &TypeSpaceSettings, definitions: &[Definition]) -> Result<syn::File, String> {
    let tokens = without_panic(|| {
        let mut space = TypeSpace::new(settings);
        let added = space.add_ref_types(definitions.iter().map(|it| (&it.name, it.schema.clone())));
        added.map(|()| space.to_stream()).map_err(|error| error.to_string())
    })??;
    let file: syn::File =
        syn::parse2(tokens).map_err(|error| format!("its code is not Rust: {error}"))?;
    let mut types = HashSet::new();
    for (name, lists) in file.items.iter().filter_map(declaration) {
        if !types.insert(name) {
            return Err(format!("two types would be called `{name}`"));
        }
        for fields in lists {
            let mut seen = HashSet::new();
            if let Some(field) =
                fields.iter().filter_map(|it| it.ident.as_ref()).find(|it| !seen.insert(*it))
            {
                return Err(format!("two fields of `{name}` would be called `{field}`"));
            }
        }
    }
    Ok(file)
}

/// The name of a struct with its fields, or that of an enum with those of each variant.
fn declaration(item: &syn::Item) -> Option<(&syn::Ident, Vec<&syn::Fields>)> {
    if let syn::Item::Struct(it) = item {
        return Some((&it.ident, vec![&it.fields]));
    }
    let syn::Item::Enum(it) = item else { return None };
    Some((&it.ident, it.variants.iter().map(|it| &it.fields).collect()))
}

/// Finds the definitions among `suspects` that typify fails on, by halves. The others are said to be types
/// that exist already, so that they can still be referred to.
fn blame(
    settings: &TypeSpaceSettings,
    all: &[Definition],
    suspects: &[Definition],
    found: &mut Vec<Refusal>,
) {
    if found.len() == MAX_REFUSALS {
        return;
    }
    let (mut narrowed, names) =
        (settings.clone(), HashSet::<_>::from_iter(suspects.iter().map(|it| &it.name)));
    for other in all.iter().filter(|it| !names.contains(&it.name)) {
        narrowed.with_replacement(&other.name, "Other", std::iter::empty());
    }
    let Err(cause) = run(&narrowed, all) else { return };
    match suspects {
        [] => {}
        [only] => {
            let cause = cause.lines().next().unwrap_or_default();
            found
                .push(only.location.refuse_itself(format!("can't be laid out by typify: {cause}")));
        }
        _ => suspects
            .chunks(suspects.len().div_ceil(2))
            .for_each(|half| blame(settings, all, half, found)),
    }
}

/// The result of `work`, or the message of its panic, which is not printed. Other threads panic as before.
fn without_panic<T>(work: impl FnOnce() -> T) -> Result<T, String> {
    thread_local!(static IS_QUIET: Cell<bool> = const { Cell::new(false) });
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let usual = panic::take_hook();
        panic::set_hook(Box::new(move |panic| {
            if !IS_QUIET.get() {
                usual(panic);
            }
        }));
    });
    IS_QUIET.set(true);
    let outcome = panic::catch_unwind(AssertUnwindSafe(work));
    IS_QUIET.set(false);
    outcome.map_err(|payload| {
        let text = payload.downcast_ref::<String>().map(String::as_str);
        text.or(payload.downcast_ref::<&str>().copied()).unwrap_or("it panicked").to_owned()
    })
}
