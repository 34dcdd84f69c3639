use std::fmt::Write;

use nearside::Config;
use nearside::contracts::{TaskRequest, decode};
use nearside::local_text::Model;

const SERVER: &str =
    "[providers.a]\nkind = \"openai\"\nbase_url = \"http://127.0.0.1:1\"\nmodel = \"m\"\n";

/// Each provider as `id:model`, found without checking any.
async fn providers(text: &str) -> String {
    let engine = Config::parse(text).unwrap().offline(true).build().unwrap();
    let snapshots = engine.check_capabilities().await.unwrap();
    let described = snapshots
        .iter()
        .map(|s| format!("{}:{}", s.provider_id, s.descriptor.model.as_deref().unwrap_or("-")));
    described.collect::<Vec<_>>().join(" ")
}

fn mistake(text: &str) -> String {
    Config::parse(text).and_then(|config| config.build()).unwrap_err().to_string()
}

#[tokio::test]
async fn built_in_providers_are_kept_replaced_or_left_out() {
    let ids = |described: String| {
        described
            .split(' ')
            .map(|one| one.split(':').next().unwrap().to_owned())
            .collect::<Vec<_>>()
    };
    let built_in =
        "local-text neural-speech system-speech local-embed local-rerank local-transcribe";
    assert_eq!(ids(providers("").await).join(" "), built_in);
    assert_eq!(ids(providers(SERVER).await).join(" "), format!("{built_in} a"));
    assert_eq!(providers(&format!("builtin = false\n{SERVER}")).await, "a:m");
    let replaced =
        providers("[providers.local-text]\nkind = \"local-text\"\nmodel = \"owner/name\"").await;
    assert!(
        replaced.ends_with(" local-text:owner/name") && replaced.matches("local-text").count() == 1,
        "{replaced}"
    );
}

/// A file of the first release with every setting. It has to keep opening as it is.
#[tokio::test]
async fn every_setting_of_the_first_format_opens() {
    let config =
        Config::load(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/it/every-setting.toml")).unwrap();
    let request = r#"{"schemaVersion": "1.0", "task": {"kind": "text_to_text"}, "prompt": "Hi",
                      "modelProfile": "remote", "preferences": {"optimizeFor": "cost"}}"#;
    let explanation =
        config.build().unwrap().explain(decode::<TaskRequest>(request).unwrap()).await.unwrap();
    let order: Vec<_> =
        explanation.plan.candidates.iter().map(|c| c.provider_id.as_str()).collect();
    assert_eq!((order, explanation.plan.rejected_providers.len()), (vec!["vendor", "office"], 5));
}

#[tokio::test]
async fn a_program_can_change_the_cache_the_model_and_the_profiles() {
    let text = format!("cache_dir = \"theirs\"\n{SERVER}tools = false\n[profiles]\nmine = [\"a\"]");
    let config = Config::parse(&text).unwrap().cache_dir("mine").profile("mine", ["local-text"]);
    assert_eq!(config.store().dir().unwrap(), "mine");

    let engine =
        config.text_model("local-text", Model::hub("a/b")).unwrap().offline(true).build().unwrap();
    let snapshots = engine.check_capabilities().await.unwrap();
    let descriptor =
        |id: &str| &snapshots.iter().find(|it| *it.provider_id == *id).unwrap().descriptor;
    assert_eq!(descriptor("local-text").model.as_deref(), Some("a/b"));
    assert!(!descriptor("a").supports.tools && descriptor("a").supports.structured_output);
    let error = engine.options().profile("mine").generate_text("Hi").await.unwrap_err();
    let rejected = error.details().rejected_providers.as_ref().unwrap();
    let server = rejected.iter().find(|it| *it.provider_id == *"a").unwrap();
    assert_eq!(server.reasons[0].code.as_str(), "not_in_model_profile");
}

#[test]
fn a_mistake_is_reported_with_its_line_and_the_remedy() {
    let server = |more: &str| format!("{SERVER}{more}");
    let cases = [
        "builtins = false".to_owned(),
        "builtin = \"no\"".to_owned(),
        "\n[providers.a\n".to_owned(),
        "[providers]\na = 1".to_owned(),
        "\n[providers.a]\nmodel = \"m\"".to_owned(),
        "[providers.a]\nkind = \"ollama\"".to_owned(),
        "[providers.\"a/b\"]\nkind = \"openai\"".to_owned(),
        "\n[providers.a]\nkind = \"openai\"\nmodel = \"m\"".to_owned(),
        "[providers.a]\nkind = \"local-text\"\nbits = 5".to_owned(),
        server("timeout = 5"),
        server("timeout_ms = 0"),
        server("model = \"n\""),
        server("placement = \"device\""),
        server("price = { input = -1, output = 1 }"),
        server("price = { input = nan, output = 1 }"),
        server("price = { input = 1, output = 1, cached = 0 }"),
        server("api_key_env = \"$MY_KEY\""),
        server("api_key_keyring = \"nearside\""),
        server("api_key_env = \"A\"\napi_key_keyring = \"a/b\""),
        server("task = \"text_to_speech\""),
        server("voices = [{ id = \"v\", locale = \"en\" }]"),
        server("task = \"text_to_speech\"\nvoices = [\"alloy\"]"),
        SERVER.replace("127.0.0.1", "192.0.2.1") + "placement = \"local\"",
        SERVER.replace("http://", ""),
        server("[profiles]\nfast = [\"b\"]"),
        server("[profiles]\nauto = [\"a\"]"),
        server("[auth.mine]\nb = { env = \"KEY\" }"),
        "[destinations]\nout = \"audio\"".to_owned(),
        "[providers.a]\nkind = \"local-text\"\nmodel = \"./folder\"".to_owned(),
        "[providers.a]\nkind = \"local-text\"\nbase_url = \"x\"".to_owned(),
        "[providers.a]\nkind = \"neural-speech\"\nvoices = [\n{ gender = \"male\" },\n]".to_owned(),
    ];
    let mut report = String::new();
    for text in cases {
        writeln!(
            report,
            "{}\n  => {}\n",
            text.replace(SERVER, "(server)\n").trim(),
            mistake(&text)
        )
        .unwrap();
    }
    insta::assert_snapshot!(report);
}

#[test]
fn a_pasted_key_is_refused_and_never_shown() {
    for line in [
        "api_key = \"CANARY\"",
        "apiKey = \"CANARY\"",
        "token = \"CANARY\"",
        "headers = { Authorization = \"Bearer CANARY\" }",
        "api_key_env = \"sk-CANARY\"",
        "api_key_env = \"gsk_CANARYa1b2c3d4e5f6g7h8\"",
        "api_key_keyring = \"CANARY\"",
        "placement = \"sk-proj-CANARY-0123456789\"",
        "api_key = sk-CANARY",
        "[auth]\nmine = \"CANARY\"",
        "[auth.mine]\na = \"CANARY\"",
        "[auth.mine]\na = { value = \"CANARY\" }",
        "[auth.mine]\na = { env = \"sk-CANARY\" }",
    ] {
        let text = format!("{SERVER}{line}");
        let error = Config::parse(&text).unwrap_err();
        assert_eq!(error.line(), Some(text.lines().count()), "{error}");
        assert!(!format!("{error} {error:?}").contains("CANARY"), "{error}");
        assert!(error.message().contains("key") || !line.contains('"'), "{error}");
    }
    let in_url = Config::parse(&SERVER.replace(":1", ":1/v1?key=CANARY")).unwrap();
    assert!(!format!("{in_url:?} {:?}", in_url.build()).contains("CANARY"));
}

#[test]
fn names_that_only_resemble_keys_are_accepted() {
    for line in [
        "api_key_env = \"MYCOMPANYOPENAIPRODUCTIONKEY2\"",
        "api_key_keyring = \"com.example.MyVeryLongApplicationName/office\"",
        "task = \"text_to_speech\"\nvoices = [{ id = \"sk-SK-ViktoriaNeural\", locale = \"sk\" }]",
        "[profiles]\nsecret = [\"a\"]",
    ] {
        let built = Config::parse(&format!("{SERVER}{line}")).and_then(|config| config.build());
        assert_eq!(built.err(), None, "{line}");
    }
}

#[test]
fn a_file_is_read_as_people_save_it_and_named_in_errors() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("c.toml");
    assert!(Config::load(&path).unwrap_err().to_string().starts_with(path.to_str().unwrap()));

    let text = "\u{feff}# café\r\nbuiltin = false\r\n\r\nwrong = 1\r\n";
    for bytes in
        [text.as_bytes().to_vec(), text.encode_utf16().flat_map(u16::to_le_bytes).collect()]
    {
        std::fs::write(&path, bytes).unwrap();
        let error = Config::load(&path).unwrap_err();
        assert_eq!((error.path(), error.line()), (Some(path.as_path()), Some(4)));
    }
}

#[test]
fn a_mistake_in_a_policy_or_a_header_is_refused_and_shows_no_secret() {
    for (text, cause) in [
        ("[constraints]\nprivcy = \"local_required\"".to_owned(), "line 2: unknown field `privcy`"),
        ("[defaults]\nprivacy = \"local\"".to_owned(), "line 2: "),
        (
            "[constraints]\ncloud = \"forbidden\"\n[defaults]\ncloud = \"required\"".to_owned(),
            "can't undo",
        ),
        (
            format!("{SERVER}headers = {{ X-Api-Key = \"CANARY\" }}"),
            "line 5: the value looks like a key",
        ),
        (format!("{SERVER}headers = {{ X-A = {{ env = \"CANARY-1\" }} }}"), "line 5: a header is"),
        (format!("{SERVER}omit = [\"sead\"]"), "line 5: `omit` has `sead`"),
        (format!("{SERVER}api_key_env = 4711"), "line 5: the value looks like a key"),
        (
            format!("{SERVER}[auth.b]\n\"a/X-A\" = {{ env = \"A\" }}"),
            "line 6: `a/X-A` is not a provider",
        ),
    ] {
        let error = mistake(&text);
        assert!(error.contains(cause) && !error.contains("CANARY"), "{error}");
    }
}
