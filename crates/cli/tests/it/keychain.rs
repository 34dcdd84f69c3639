//! Keys from a real Secret Service, on a bus of the test's own.
#![cfg(target_os = "linux")]

use crate::support::{Home, NEARSIDE, REQUEST, Server, run};

const SESSION: &str = r#"
    printf password | gnome-keyring-daemon --foreground --unlock --components=secrets >/dev/null &
    trap "kill $!" EXIT
    until dbus-send --session --print-reply --dest=org.freedesktop.DBus / \
        org.freedesktop.DBus.GetNameOwner string:org.freedesktop.secrets >/dev/null 2>&1
    do kill -0 $! || exit 9; sleep 0.1; done
    printf sk-from-keychain | secret-tool store --label=test service nearside username office
    "$0" run default.json
    "$0" run absent.json
"#;

#[test]
#[ignore = "needs dbus, gnome-keyring and secret-tool"]
fn a_key_comes_from_the_keychain_and_a_missing_one_is_named() {
    let server = Server::says("Hello");
    let keys = "api_key_keyring = \"nearside/office\"\n[auth.absent]\na = { keyring = \"nearside/nobody\" }";
    let home = Home::new(&format!("builtin = false\n{}{keys}", server.provider("a")));
    home.write("default.json", REQUEST);
    home.write(
        "absent.json",
        REQUEST.replace("\"prompt\"", "\"authContextRef\": \"absent\", \"prompt\""),
    );
    let mut session = home.program("dbus-run-session", &["--", "sh", "-c", SESSION, NEARSIDE]);
    for name in ["HOME", "XDG_DATA_HOME", "XDG_RUNTIME_DIR"] {
        session.env(name, home.path(""));
    }

    let ran = run(&mut session, "").expect(1);

    let answers = ran.documents();
    assert_eq!(answers[0]["output"]["text"], "Hello", "{ran}");
    assert_eq!(answers[1]["errorClass"], "AuthError");
    assert!(answers[1]["message"].as_str().unwrap().contains("nearside/nobody"), "{ran}");
    let heads: Vec<_> = server.requests.try_iter().map(|(head, _)| head).collect();
    assert!(heads.len() == 1 && heads[0].contains("Bearer sk-from-keychain"), "{heads:?}");
}

/// One process asks before there is a keychain, and again afterwards.
const LATE_SESSION: &str = r#"
    mkfifo said
    script -qec "$0 chat" /dev/null <said >heard &
    chat=$!
    exec 3>said
    printf 'One\n' >&3
    until grep -q "can't be read" heard; do kill -0 $chat || exit 9; sleep 0.1; done
    printf password | gnome-keyring-daemon --foreground --unlock --components=secrets >/dev/null 3>&- &
    trap "kill $!" EXIT
    until printf sk-from-keychain | secret-tool store --label=test service nearside username office 2>/dev/null
    do kill -0 $! || exit 9; sleep 0.1; done
    printf 'Two\n' >&3
    until grep -q Answered heard || [ "$(grep -c "can't be read" heard)" = 2 ]; do sleep 0.1; done
    printf '/exit\n' >&3
    wait $chat
    cat heard
"#;

/// A bus that starts no service by itself.
const BARE_BUS: &str = r#"<busconfig><type>session</type><listen>unix:tmpdir=/tmp</listen>
    <policy context="default"><allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/></policy></busconfig>"#;

#[test]
#[ignore = "needs dbus, gnome-keyring, secret-tool and script"]
fn a_keychain_that_failed_is_tried_again() {
    let server = Server::says("Hello");
    let home = Home::new(&format!(
        "builtin = false\n{}api_key_keyring = \"nearside/office\"",
        server.provider("a")
    ));
    home.write("bus.conf", BARE_BUS);
    let args = ["--config-file=bus.conf", "--", "sh", "-c", LATE_SESSION, NEARSIDE];
    let mut session = home.program("dbus-run-session", &args);
    for name in ["HOME", "XDG_DATA_HOME", "XDG_RUNTIME_DIR"] {
        session.env(name, home.path(""));
    }
    let ran = run(session.env("TERM", "dumb"), "").expect(0);
    assert!(ran.stdout.contains("Hello"), "{ran}");
}
