use crate::support::{Home, REQUEST};

#[test]
fn every_command_has_help_with_an_example() {
    let home = Home::new("");
    let help = home.run(&["--help"], "").expect(0).stdout;
    let listed = help
        .lines()
        .skip_while(|line| *line != "Commands:")
        .skip(1)
        .take_while(|line| !line.is_empty());
    let names = listed.filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
    let mut manual = help.clone();
    for name in names.filter(|name| !["", "help"].contains(name)) {
        let help = home.run(&[name, "--help"], "").expect(0).stdout;
        assert!(
            help.split_once("Example:").unwrap().1.contains(&format!("nearside {name}")),
            "{help}"
        );
        // These two list values that grow with the schemas.
        if !["prepare", "validate"].contains(&name) {
            manual += &format!("\n=== {name}\n{help}");
        }
    }
    insta::assert_snapshot!(manual);
}

#[test]
fn completions_know_the_commands_and_values() {
    for shell in ["bash", "zsh", "fish"] {
        let script = Home::new("").run(&["completions", shell], "").expect(0).stdout;
        assert!(script.contains("explain") && script.contains("local_required"), "{shell}");
    }
}

#[test]
fn wrong_usage_exits_with_2_and_names_the_cause() {
    let home = Home::new("builtin = false");
    home.write("text.json", REQUEST);
    home.write("bad.toml", "\nbuiltins = false");
    for (args, cause) in [
        (&["ask"][..], "nothing to ask"),
        (&["ask", "--verbose"], "--verbose"),
        (&["ask", "Hi", "--temperature", "3"], "--temperature"),
        (&["ask", "Hi", "--top-p", "NaN"], "--top-p"),
        (&["ask", "Hi", "--privacy", "secret"], "local_required"),
        (&["ask", "Hi", "--profile", "nope"], "the profiles are auto"),
        (&["speak", "-"], "nothing to say"),
        (&["speak", " ", "--out", "a.wav"], "white space"),
        (&["speak", "Hi", "--locale", "no such"], "BCP 47"),
        (&["speak", "Hi", "--voice", "john"], "PROVIDER/ID"),
        (&["speak", "Hi", "--out", "missing/a.wav"], "the folder missing does not"),
        (&["speak", "Hi", "--json", "--out", "-"], "--json"),
        (&["audit", "--since", "May"], "2026-12-01"),
        (&["run", "missing.json"], "missing.json"),
        (&["plan", "."], "."),
        (&["run", "text.json", "--out", "a.wav"], "artifact"),
        (&["validate", "--schema", "nope", "text.json"], "task-request"),
        (&["providers", "--config", "missing.toml"], "missing.toml"),
        (&["--config", "bad.toml", "providers"], "bad.toml, line 2"),
    ] {
        let ran = home.run(args, "").expect(2);
        assert!(ran.stdout.is_empty() && ran.stderr.contains(cause), "{args:?}: {ran}");
    }
}
