//! The generator's options in typify's terms.

use std::collections::{BTreeMap, HashSet};

use anyhow::{Result, bail, ensure};
use typify::{CrateVers, TypeSpacePatch, TypeSpaceSettings};

use crate::Options;

pub(super) fn settings(options: &Options) -> Result<TypeSpaceSettings> {
    let unsupported = [
        ("max_inline_bytes", options.max_inline_bytes.is_some()),
        ("prefer_titles", options.prefer_titles),
        ("runtime", options.runtime.is_some()),
    ];
    if let Some((name, _)) = unsupported.into_iter().find(|(_, is_set)| *is_set) {
        bail!("the option `{name}` has no meaning in the style `typify`");
    }
    let mut settings = TypeSpaceSettings::default();
    // A schema's `x-rust-type` may name only the crates that the user has or expects.
    for name in ["std", "core", "chrono", "jiff", "serde_json", "url", "uuid"] {
        settings.with_crate(name, CrateVers::Any, None);
    }
    for (name, dependency) in &options.dependencies {
        let package = dependency.get("package").and_then(toml::Value::as_str);
        settings.with_crate(package.unwrap_or(name), CrateVers::Any, Some(name));
    }
    if options.sorted_maps {
        settings.with_map_type("::std::collections::BTreeMap");
    }
    options.derives.iter().for_each(|it| _ = settings.with_derive(it.clone()));
    for (name, path) in &options.replace {
        settings.with_replacement(name, path, std::iter::empty());
    }
    for (format, path) in &options.formats {
        let schema = serde_json::json!({ "type": "string", "format": format });
        settings.with_conversion(serde_json::from_value(schema)?, path, std::iter::empty());
    }
    let mut patches = BTreeMap::<_, TypeSpacePatch>::new();
    for (name, new) in &options.rename {
        ensure!(
            !name.contains('.'),
            "`{name}` in `rename` is a field or a variant, and typify renames only types"
        );
        patches.entry(name).or_default().with_rename(new);
    }
    for (name, derives) in &options.derives_for {
        derives.iter().for_each(|it| _ = patches.entry(name).or_default().with_derive(it));
    }
    patches.into_iter().for_each(|(name, patch)| _ = settings.with_patch(name, &patch));
    Ok(settings)
}

/// typify passes over an option that names no type. `declared` has the types that it wrote.
pub(super) fn check_names(
    options: &Options,
    declared: &HashSet<String>,
    is_defined: impl Fn(&str) -> bool,
) -> Result<()> {
    if options.is_for_base {
        return Ok(());
    }
    for name in options.rename.keys().chain(options.derives_for.keys()) {
        ensure!(
            declared.contains(options.rename.get(name).unwrap_or(name)),
            "`{name}` in the options is not one of typify's types"
        );
    }
    for name in options.replace.keys() {
        ensure!(
            is_defined(name),
            "`{name}` in `replace` is not a file or a definition, and typify replaces only those"
        );
    }
    Ok(())
}
