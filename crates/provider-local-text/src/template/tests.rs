use std::io::Write;
use std::process::{Command, Stdio};

use nearside_models::{Bundle, Source, Store};
use nearside_transformer::Checkpoint;
use serde_json::json;

use super::*;
use crate::testing::{parse, template};

/// Sources with what they render to. The ignored test holds `transformers` to the same texts.
const DIALECT: &[(&str, &str)] = &[
    ("{{ bos_token + messages[1].content + eos_token }}", "<s> <b>{{ 1 }}</b> </s>"),
    ("{{ messages[1]['content'].strip().split('>')[0] }}", "<b"),
    ("  {% if add_generation_prompt %}\r\na\r\n  {% endif %}\r\nb\r\n", "a\nb"),
    ("{% for m in messages[::-1] %}{{ m.role | upper }}{% break %}{% endfor %}", "TOOL"),
    ("{% set ns = namespace(n=1) %}{% set ns.n = 2 %}{{ ns.n | tojson }}", "2"),
    ("{% generation %}a{%- endgeneration -%} b", "ab"),
    ("{% if documents is not none or date_string is defined %}no{% endif %}", ""),
    (
        "{{ none is iterable }} {{ 'a' is iterable }} {{ 1 is iterable }} {{ x is iterable }}",
        "False True False True",
    ),
    (
        "{{ 'a' is sequence }} {{ messages[1:] is sequence }} {{ {} is sequence }} {{ none is sequence }}",
        "True True True False",
    ),
    ("{{ 'tool_calls' in messages[1] }} {{ 'tool_calls' in messages[2] }}", "False True"),
    (
        "{{ messages[2].tool_calls[0].function.arguments | tojson }}",
        r#"{"z": "<é> & 'x'\n", "a": [1.0, 1e-07, 1e+16, -3, true, null, {}, []]}"#,
    ),
    (
        "{{ messages[2].tool_calls[0].function.arguments | string }}",
        r#"{'z': "<é> & 'x'\n", 'a': [1.0, 1e-07, 1e+16, -3, True, None, {}, []]}"#,
    ),
    (
        "{{ {'b': [1, {}], 'a': 2} | tojson(indent=2) }}",
        "{\n  \"b\": [\n    1,\n    {}\n  ],\n  \"a\": 2\n}",
    ),
    (
        "{{ {'b': 'é🦀', 'a': 2} | tojson(ensure_ascii=true, sort_keys=true, separators=(',', ':')) }}",
        r#"{"a":2,"b":"\u00e9\ud83e\udd80"}"#,
    ),
    (
        "{% for key, value in tools[0].function.items() %}{{ key }} {% endfor %}",
        "name description parameters ",
    ),
];

fn variables(turns: usize, has_tools: bool) -> Variables {
    let arguments = json!({"z": "<é> & 'x'\n", "a": [1.0, 1e-7, 1e16, -3, true, null, {}, []]});
    let (id, name) = ("call00000".to_owned(), "f".to_owned());
    let call = Call { id: id.clone(), function: Invocation { name: name.clone(), arguments } };
    let messages = [
        Turn::new("system", "Be brief."),
        Turn::new("user", " <b>{{ 1 }}</b> "),
        Turn { tool_calls: vec![call], ..Turn::new("assistant", "") },
        Turn { tool_call_id: Some(id), ..Turn::new("tool", "{\"ok\": true}") },
    ];
    let parameters =
        parse(json!({"type": "object", "properties": {"z": {"title": "It's <z>"}, "a": {}}}));
    let tool = Definition {
        function: Function { name, description: "Does \"é\".".to_owned(), parameters },
    };
    Variables::new(messages[..turns].to_vec(), has_tools.then(|| vec![tool]))
}

#[test]
fn the_dialect_of_real_templates_is_understood() {
    for (source, expected) in DIALECT {
        assert_eq!(template(source).render(&variables(4, true)).unwrap(), *expected, "{source}");
    }
}

#[test]
fn a_failure_names_its_cause() {
    let refused =
        template("{{ raise_exception('Roles must alternate') }}").render(&variables(2, false));
    assert!(refused.unwrap_err().to_string().contains("Roles must alternate"));
    let mut settings = Settings::default();
    settings.template = "{% if %}".to_owned();
    assert!(Template::new(&settings).err().unwrap().contains("the chat template is malformed"));
}

#[tokio::test]
#[ignore = "needs Python with transformers"]
async fn templates_render_as_in_transformers() {
    let mut sources: Vec<_> = DIALECT.iter().map(|(source, _)| (*source).to_owned()).collect();
    sources.push("{{ strftime_now('%d %b %Y, %A') }}".to_owned());
    let mut cases: Vec<_> =
        sources.into_iter().map(|source| (source, variables(4, true))).collect();
    for repository in [
        "ibm-granite/granite-4.0-350m",
        "HuggingFaceTB/SmolLM2-1.7B-Instruct",
        "HuggingFaceTB/SmolLM3-3B",
    ] {
        let bundle =
            Bundle::new(Source::hub(repository, "main")).file(nearside_transformer::files::CONFIG);
        let bundle = bundle
            .optional(nearside_transformer::files::TOKENIZER_CONFIG)
            .optional(nearside_transformer::files::TEMPLATE);
        let files = Store::from_env().fetch(&bundle, |_| ()).await.unwrap();
        let source = Checkpoint::read(files.dir()).unwrap().settings().template.clone();
        cases.extend(
            [(2, false), (2, true), (4, true)]
                .map(|(turns, tools)| (source.clone(), variables(turns, tools))),
        );
    }

    let mut python =
        Command::new(std::env::var_os("TRANSFORMERS_PYTHON").unwrap_or("python3".into()));
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/render.py");
    let mut python =
        python.arg(script).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    python.stdin.take().unwrap().write_all(&serde_json::to_vec(&cases).unwrap()).unwrap();
    let theirs: Vec<String> =
        serde_json::from_slice(&python.wait_with_output().unwrap().stdout).unwrap();
    assert_eq!(theirs.len(), cases.len());
    for ((source, variables), theirs) in cases.iter().zip(theirs) {
        assert_eq!(template(source).render(variables).unwrap(), theirs, "{source}");
    }
}
