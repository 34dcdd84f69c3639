//! Names that stand for a profile.

use nearside_server::Server;
use serde_json::json;

use crate::support::*;

fn server() -> Server {
    let providers = [device().says("Hi"), cloud().says("Hi")];
    Server::new(builder(&providers.each_ref()).profile("far", ["cloud"]).build().unwrap())
}

#[tokio::test]
async fn an_own_name_wins_then_an_exact_alias_then_the_longest_pattern() {
    let aliases = [("gpt-4o", "far"), ("gpt-*", "device"), ("gpt-5*", "cloud"), ("c*", "device")];
    let app = App::new(aliases.iter().fold(server(), |it, (name, to)| it.alias(name, to).unwrap()));
    for route in [CHAT, RESPONSES, MESSAGES, OLLAMA_CHAT, GENERATE] {
        for (model, expected) in [
            ("gpt-4o", "cloud"),
            ("gpt-4o:latest", "cloud"),
            ("gpt-4o-mini", "device"),
            ("gpt-5.1", "cloud"),
            ("claude-opus", "device"),
            ("cloud", "cloud"),
            ("cloud:latest", "cloud"),
        ] {
            let reply = app.post(route, json!({"model": model, "stream": false})).await;
            assert_eq!(reply.responder()[0], expected, "{route} {model}");
            assert_eq!(reply.json()["model"], model);
        }
        assert_eq!(app.post(route, json!({"model": "llama3"})).await.status, 404);
        let private = [("x-nearside-privacy", "local_required")];
        assert_eq!(app.post_with(route, &private, json!({"model": "gpt-4o"})).await.status, 503);
    }
    let listed = app.get("/v1/models").await.json();
    let names = Vec::from_iter(listed["data"].as_array().unwrap().iter().map(|it| &it["id"]));
    assert_eq!(names, ["auto", "far", "device", "cloud", "gpt-4o"]);
}

#[test]
fn an_alias_that_could_not_work_is_refused() {
    for (name, target, expected) in [
        ("gpt-4o", "fast", "none of: auto, far, device, cloud"),
        ("device", "cloud", "is the name of"),
        ("*-mini", "auto", "one `*` after it"),
        ("", "auto", "has to be a name"),
    ] {
        let error = server().alias(name, target).unwrap_err().to_string();
        assert!(error.contains(expected), "{error}");
    }
}
