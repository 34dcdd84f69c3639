//! The release profile optimises for size, except in the crates that it names.

use std::collections::HashMap;

use serde::Deserialize;

#[derive(Deserialize)]
struct Lock {
    package: Vec<Package>,
}

#[derive(Deserialize)]
struct Package {
    name: String,
    #[serde(default)]
    dependencies: Vec<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
struct Override {
    opt_level: u8,
}

#[test]
fn every_crate_that_instantiates_simd_code_is_optimised_for_speed() {
    let lock: Lock = toml::from_str(include_str!("../../../Cargo.lock")).unwrap();
    let manifest: toml::Table = toml::from_str(include_str!("../../../Cargo.toml")).unwrap();
    let overrides = manifest["profile"]["release"]["package"].clone();
    let overrides: HashMap<String, Override> = overrides.try_into().unwrap();

    let mut users = lock.package;
    users.retain(|it| it.dependencies.iter().any(|name| name == "rten-simd"));
    assert!(!users.is_empty());
    for Package { name, .. } in users {
        let level = overrides.get(&name).map(|it| it.opt_level);
        assert_eq!(level, Some(3), "{name}");
    }
}
