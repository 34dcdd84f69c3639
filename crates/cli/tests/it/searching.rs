//! `embed` and `rerank`, with small real models.

use serde_json::json;

use crate::support::{Home, Server};

fn home() -> Home {
    let home = Home::new(
        "builtin = false
        [providers.vectors]
        kind = 'local-embed'
        model = 'sentence-transformers/all-MiniLM-L6-v2'
        [providers.ranks]
        kind = 'local-rerank'
        model = 'cross-encoder/ms-marco-MiniLM-L6-v2'",
    );
    let filler = "Prune the roses in March, before the buds open. ".repeat(60);
    home.write("notes/bread.md", "\u{feff}# Bread\r\nThe bakery opens at seven.\r\n");
    home.write("notes/lease.txt", filler + "\n\nThe notice period is three months.");
    home
}

#[test]
fn a_document_that_is_too_long_is_named_and_the_others_are_still_embedded() {
    let home = home();
    let ran = home.run(&["embed", "notes"], "").expect(1);
    assert!(ran.stderr.contains("lease.txt") && ran.stderr.contains("--overflow"), "{ran}");
    let [line] = &ran.documents()[..] else { panic!("{ran}") };
    assert_eq!(line["model"], "sentence-transformers/all-MiniLM-L6-v2");
    assert_eq!(line["embedding"].as_array().unwrap().len(), 384);

    let lines = home.run(&["embed", "notes", "--overflow", "split"], "").expect(0).documents();
    assert_eq!(lines[0], *line);
    assert!(lines.last().unwrap()["span"]["text"].as_str().unwrap().ends_with("three months."));
}

#[test]
fn the_best_document_comes_first_with_its_best_passage() {
    let ran =
        home().run(&["rerank", "notice period", "notes", "--json", "--top", "1"], "").expect(0);
    let [best] = &ran.documents()[..] else { panic!("{ran}") };
    assert!(best["source"].as_str().unwrap().ends_with("lease.txt"), "{ran}");
    assert!(best["span"]["text"].as_str().unwrap().contains("three months"), "{ran}");
}

#[test]
fn rows_from_a_pipe_keep_their_ids() {
    let rows = [json!({"id": "a", "text": "Rye bread"}), json!({"id": "b", "text": "Red roses"})];
    let args = ["rerank", "flowers", "--input-format", "jsonl", "--json"];
    let ran = home().run(&args, format!("{}\n{}\n", rows[0], rows[1])).expect(0);
    assert_eq!(ran.documents()[0]["id"], "b", "{ran}");
}

#[test]
fn the_floor_keeps_texts_and_recordings_from_the_cloud() {
    let cloud = Server::says("Leaked");
    let providers = ["embed", "rerank", "transcribe"]
        .map(|it| format!("{}task = '{it}'\n", cloud.provider(it)));
    let home = Home::new(&format!(
        "builtin = false\n[constraints]\nprivacy = 'local_required'\n{}",
        providers.concat()
    ));
    home.write("diary.webm", crate::hearing::RECORDING);
    for args in [&["embed"][..], &["rerank", "diary"], &["transcribe", "diary.webm"]] {
        let ran = home.run(args, "Dear diary");
        assert!(ran.status != 0 && ran.stderr.contains("local"), "{ran}");
    }
    assert!(cloud.requests.try_recv().is_err());
}
