//! The command among other programs: pipes, terminals, and mistakes on its line.

use std::io::{BufRead, BufReader, Write};

use serde_json::json;

use crate::support::{Home, NEARSIDE, REQUEST, Server, finish, run};

fn served_by(server: &Server, more: &str) -> Home {
    let home = Home::new(&format!("builtin = false\n{}{more}", server.provider("a")));
    home.write("request.json", REQUEST);
    home
}

#[test]
fn input_that_is_left_open_is_named_or_ignored() {
    let server = Server::says("Hello");
    let home = served_by(&server, "");

    let mut ignoring = home.command(&["ask", "Hi", "--no-stdin"]).spawn().unwrap();
    let _open = ignoring.stdin.take();
    assert_eq!(finish(ignoring).expect(0).stdout, "Hello\n");

    let mut waiting = home.command(&["ask", "Hi"]).spawn().unwrap();
    let mut remarks = BufReader::new(waiting.stderr.take().unwrap()).lines();
    assert!(remarks.next().unwrap().unwrap().contains("--no-stdin"));
    waiting.stdin.take().unwrap().write_all(b"late").unwrap();
    finish(waiting).expect(0);
    assert_eq!(
        server.requests.try_iter().last().unwrap().1["messages"][0]["content"],
        "Hi\n\nlate"
    );
}

#[cfg(unix)]
#[test]
fn a_run_ends_when_nobody_will_read_it() {
    let server = Server::stalls_after("Hel");
    let home = served_by(&server, "");
    for args in [&["run", "request.json"][..], &["ask", "-n", "Hi", "--json"]] {
        let mut child = home.command(args).spawn().unwrap();
        server.requests.recv().unwrap();
        drop(child.stdout.take());
        assert_eq!(finish(child).expect(0).stderr, "");
    }
}

#[cfg(target_os = "linux")]
#[test]
#[ignore = "needs script, for a terminal"]
fn a_servers_escape_codes_reach_a_pipe_but_not_a_terminal() {
    let text = "a\u{1b}]0;title\u{7}\u{9b}2J\tb";
    let home = served_by(&Server::says(text), "");
    assert_eq!(home.run(&["ask", "Hi"], "").stdout, format!("{text}\n"));
    let line = format!("{NEARSIDE} ask -n Hi 2>/dev/null");
    let shown = run(&mut home.program("script", &["-qec", &line, "/dev/null"]), "").expect(0);
    assert_eq!(shown.stdout.trim_end(), "a␛]0;title␇\u{fffd}2J\tb");
}

#[test]
fn speak_takes_markdown_and_a_negative_number_but_no_unknown_flag() {
    let server = Server::fails();
    let home =
        served_by(&server, "task = \"text_to_speech\"\nvoices = [{ id = \"v\", locale = \"en\" }]");
    let speak = |args: &[&str]| home.run(&[&["speak", "--out", "a.wav"], args].concat(), "");
    for flag in ["--speed=1.5", "--loud", "-x"] {
        assert!(speak(&[flag]).expect(2).stderr.contains("` is unknown"));
    }
    for (args, input, speed) in [
        (&["-4 degrees"][..], "-4 degrees", None),
        (&["--", "--loud"], "--loud", None),
        (&["**[Hi](b)**", "--rate", "1.5"], "Hi", Some(1.5)),
        (&["**Hi**", "--plain"], "**Hi**", None),
    ] {
        speak(args).expect(1);
        let sent = server.requests.try_recv().unwrap().1;
        assert_eq!((sent["input"].as_str(), sent["speed"].as_f64()), (Some(input), speed));
    }
}

#[test]
fn the_configured_floor_holds_and_is_explained() {
    let server = Server::says("Hello");
    let home = served_by(&server, "[constraints]\nprivacy = \"local_required\"");
    home.run(&["ask", "Hi", "--privacy", "cloud_allowed"], "").expect(1);
    home.run(&["ask", "Hi", "--cloud", "required"], "").expect(2);
    let explained = home.run(&["explain", "request.json"], "").expect(1);
    assert!(
        explained.stdout.contains("`privacy: local_required` is the configured floor."),
        "{explained}"
    );
    assert!(home.run(&["providers"], "").expect(0).stdout.contains("unavailable"));
    assert!(server.requests.try_recv().is_err());
}

#[test]
fn a_providers_quirks_reach_its_server_and_an_unknown_option_is_warned_of() {
    let server = Server::says("Hello");
    let quirks = "omit = [\"seed\"]\nbody = { provider = { zdr = true } }\n\
        headers = { X-Title = \"App\", X-Api-Key = { env = \"CARGO_PKG_NAME\" } }";
    let request =
        REQUEST.replace("\"prompt\"", r#""generation": {"seed": 1, "max_tokens": 5}, "prompt""#);
    let ran = served_by(&server, quirks).run(&["run", "-"], request).expect(0);
    assert!(ran.stderr.contains("`/generation/max_tokens` is unknown"), "{ran}");
    let (head, body) = server.requests.recv().unwrap();
    assert!(head.contains("x-title: App") && head.contains("x-api-key: nearside-cli"), "{head}");
    assert_eq!((&body["provider"], body.get("seed")), (&json!({"zdr": true}), None));
}
