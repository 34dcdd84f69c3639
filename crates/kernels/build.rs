//! Tells the crate its own optimisation level, which no `cfg` does.

fn main() {
    let level = std::env::var("OPT_LEVEL").expect("Cargo sets OPT_LEVEL");
    println!("cargo::rustc-env=OPT_LEVEL={level}\ncargo::rerun-if-changed=build.rs");
}
