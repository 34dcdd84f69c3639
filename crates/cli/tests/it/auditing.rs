//! The record of transfers, and `nearside audit`.

use serde_json::json;

use crate::support::{Home, Server};

#[test]
fn each_request_to_a_server_is_recorded_with_its_size_and_without_its_words() {
    let (server, beside) = (Server::says("Dear diary"), Server::fails());
    let providers =
        format!("{}{}placement = 'local'", server.provider("far"), beside.provider("near"));
    let home = Home::new(&format!("builtin = false\ntransfer_log = 'logs/out.jsonl'\n{providers}"));
    home.run(&["ask", "Dear diary", "--privacy", "local_required"], "").expect(1);
    assert!(!home.path("logs/out.jsonl").exists());

    home.write("logs/out.jsonl", r#"{"schemaVersion": "1.0", "timest"#);
    home.run(&["ask", "Dear diary"], "").expect(0);
    let (head, _) = server.requests.recv().unwrap();
    let length = head.lines().find_map(|line| line.strip_prefix("content-length: ")).unwrap();
    assert!(!std::fs::read_to_string(home.path("logs/out.jsonl")).unwrap().contains("diary"));

    let ran = home.run(&["audit", "--json"], "").expect(1);
    assert!(ran.stderr.contains("line 1 is no record"), "{ran}");
    let (audit, bytes) = (&ran.documents()[0], length.parse::<u64>().unwrap());
    let recipient = json!({"providerId": "far", "locality": "cloud", "host": "127.0.0.1", "task": "text_to_text", "transfers": 1, "bytes": bytes});
    assert_eq!(audit["recipients"], json!([recipient]));
    assert_eq!(audit["reasons"][0]["reason"], "near was ruled out: capability_unavailable");
}

#[test]
fn with_a_record_that_can_t_be_written_nothing_is_sent_and_no_server_starts() {
    let server = Server::says("Leaked");
    let home = Home::new(&format!(
        "builtin = false\ntransfer_log = 'config.toml/out'\n{}",
        server.provider("far")
    ));
    assert!(home.run(&["ask", "Hi"], "").expect(1).stderr.contains("could not be recorded"));
    assert!(
        home.run(&["serve", "--listen", "127.0.0.1:0"], "")
            .expect(2)
            .stderr
            .contains("config.toml")
    );
    assert!(server.requests.try_recv().is_err());
}

#[test]
fn the_sums_are_by_recipient_and_by_reason() {
    let record = |day: u64, provider: &str, task: &str, bytes: u64, device: serde_json::Value| {
        let timestamp = 1_796_083_200_000 + day * 86_400_000;
        json!({"schemaVersion": "1.0", "timestamp": timestamp, "providerId": provider, "locality": "cloud", "host": format!("api.{provider}.example"), "task": task, "bytes": bytes, "device": device}).to_string()
    };
    let long = json!([{"providerId": "local-text", "outcome": "failed", "errorClass": "CapabilityMismatch", "errorCode": "input_too_long"}]);
    let lines = [
        record(
            0,
            "a",
            "chat",
            100,
            json!([{"providerId": "local-text", "outcome": "rejected", "codes": ["not_ready"]}]),
        ),
        record(1, "a", "chat", 250_000, long.clone()),
        record(2, "a", "chat", 150_000, long),
        record(2, "b", "transcribe", 3_000_000, json!([])),
    ];
    let home = Home::new("");
    home.write("saved.jsonl", format!("\u{feff}{}\r\n\r\n", lines.join("\r\n")));
    let runs = [&[][..], &["--since", "2026-12-03"], &["--since", "2026-12-03T00:00:01Z"]]
        .map(|flags| home.run(&[&["audit", "saved.jsonl"], flags].concat(), "").expect(0).stdout);
    insta::assert_snapshot!(runs.join("\n=====\n"));
    assert!(home.run(&["audit"], "").expect(2).stderr.contains("no record of transfers is kept"));
    home.run(&["audit", "missing.jsonl"], "").expect(2);
}
