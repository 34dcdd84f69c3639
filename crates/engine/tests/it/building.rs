use futures_util::FutureExt;

use crate::support::*;

#[test]
fn a_bad_set_of_providers_or_profiles_is_refused() {
    let two = || builder(&[&local("a"), &local("b")]);
    for (builder, message) in [
        (builder(&[&local("")]), "a provider has an empty id"),
        (two().provider(cloud("a")), "two providers have the id `a`; give each its own"),
        (
            two().profile("auto", ["a"]),
            "the profile `auto` has the name that stands for all providers; choose another",
        ),
        (two().profile("", ["a"]), "the profile `` has an empty name"),
        (two().profile("p", [""; 0]), "the profile `p` lists no provider"),
        (two().profile("p", ["a", "a"]), "the profile `p` lists `a` twice"),
        (
            two().profile("p", ["c"]),
            "the profile `p` lists `c`, which is not a provider (the providers are: a, b)",
        ),
    ] {
        assert_eq!(builder.build().unwrap_err().to_string(), message);
    }
}

#[test]
fn a_call_outside_a_runtime_is_an_error() {
    let error = engine(&[&local("a")]).run(plain()).now_or_never().unwrap().unwrap_err();
    assert!(error.message().contains("tokio runtime"), "{error}");
}
