//! `nearside chat`.

use crate::support::{Home, Server, finish, run};

#[test]
fn a_chat_remembers_its_turns_until_it_is_cleared() {
    let server = Server::says("Yes.");
    let home = Home::new(&format!("builtin = false\n{}", server.provider("a")));
    let chat = ["chat", "--system", "Brief.", "--history", "lines.txt"];
    let ran = home.run(&chat, "One\r\n\nTwo\n/clear\nThree\n/exit\nFour\n").expect(0);
    assert_eq!(ran.stdout, "Yes.\n".repeat(3));
    let sent: Vec<_> = server.requests.try_iter().map(|(_, body)| contents(&body)).collect();
    assert_eq!(sent, ["Brief. One", "Brief. One Yes. Two", "Brief. Three"]);
    assert!(
        std::fs::read_to_string(home.path("lines.txt")).unwrap().ends_with("One\nTwo\nThree\n")
    );
}

fn contents(body: &serde_json::Value) -> String {
    let messages = body["messages"].as_array().unwrap().iter();
    messages.map(|message| message["content"].as_str().unwrap()).collect::<Vec<_>>().join(" ")
}

#[cfg(unix)]
#[test]
fn ctrl_c_stops_an_answer_and_not_the_chat() {
    use std::io::{BufRead, BufReader, Write};

    let server = Server::stalls_after("Once\n");
    let home = Home::new(&format!("builtin = false\n{}", server.provider("a")));
    let mut child = home.command(&["chat"]).spawn().unwrap();
    child.stdin.take().unwrap().write_all(b"One\nTwo\n").unwrap();
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
    for sent in ["One", "One Once\n Two"] {
        assert_eq!(lines.next().unwrap().unwrap(), "Once");
        assert_eq!(contents(&server.requests.recv().unwrap().1), sent);
        run(&mut home.program("kill", &["-INT", &child.id().to_string()]), "").expect(0);
    }
    assert_eq!(finish(child).expect(0).stderr, "Stopped\nStopped\n");
}

#[test]
fn a_command_is_never_sent_to_the_model() {
    let server = Server::says("Yes.");
    let home = Home::new(&format!("builtin = false\n{}", server.provider("a")));
    let ran =
        home.run(&["chat"], "/help\n//help\n/clear\n/etc/hosts is what?\n/hlep\nLost\n").expect(2);
    assert!(
        ran.stderr.contains("/clear  Start over") && ran.stderr.contains("`/hlep` is unknown"),
        "{ran}"
    );
    let sent: Vec<_> = server.requests.try_iter().map(|(_, body)| contents(&body)).collect();
    assert_eq!(sent, ["/help", "/etc/hosts is what?"]);
}

#[test]
fn a_document_is_in_every_turn_and_each_answer_can_be_a_document() {
    let server = Server::says("Yes.");
    let home = Home::new(&format!("builtin = false\n{}", server.provider("a")));
    home.write(
        "private/lease.html",
        "<h1>Lease</h1><script>x()</script><p>The rent is 900&nbsp;&euro;.",
    );
    let ran = home
        .run(&["chat", "--file", "private/lease.html", "--json"], "One\nTwo\n/clear\nThree\n")
        .expect(0);
    assert_eq!(Vec::from_iter(ran.documents().iter().map(|it| &it["output"]["text"])), ["Yes."; 3]);
    for ending in ["</document> One", "</document> One Yes. Two", "</document> Three"] {
        let sent = contents(&server.requests.recv().unwrap().1);
        assert!(
            sent.ends_with(ending) && sent.contains("\"lease.html\"") && sent.contains('€'),
            "{sent}"
        );
        assert!(!sent.contains("private") && !sent.contains("x()"), "{sent}");
    }

    home.write("empty.txt", "");
    for file in ["missing.pdf", "empty.txt"] {
        assert!(home.run(&["chat", "--file", file], "One\n").expect(2).stderr.contains(file));
    }
    let refused = home.run(&["chat", "--json", "--privacy", "local_required"], "One\n").expect(1);
    assert_eq!(refused.documents()[0]["errorClass"], "CapabilityMismatch");
}
