//! Cargo ignores a dependency's profiles, so an application has to optimise this code itself.

use std::io::{Write, stderr};
use std::sync::Once;

const NOTICE: &str = "\
nearside: models are too slow to use in this unoptimised build. Run with --release, or add these \
lines to your workspace's Cargo.toml:

[profile.dev.package]
nearside-kernels = { opt-level = 3, debug-assertions = false, overflow-checks = false }
sha2.opt-level = 3
nearside-transformer.opt-level = 3             # only with local-text or encoder
earshot.opt-level = 3                          # only with encoder
nearside-provider-neural-speech.opt-level = 3  # this and the rest only with neural-speech
rten.opt-level = 3
rten-gemm.opt-level = 3
rten-simd.opt-level = 3
";

/// If this crate was built without optimisation, says so on standard error, once for the process.
/// A log would not do: the first program that someone writes has no subscriber.
pub fn warn_if_unoptimised() {
    static WARNED: Once = Once::new();
    if env!("OPT_LEVEL") == "0" {
        WARNED.call_once(|| drop(writeln!(stderr(), "{NOTICE}")));
    }
}
