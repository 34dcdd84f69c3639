//! Models in a folder, as they are really saved, and as they go wrong.

use std::fs;

use candle_core::DType;
use nearside_engine::contracts::{ErrorClass, FinishReason};
use serde_json::json;

use crate::harness::{Answer, ask, engine, greedy, readiness};
use crate::tiny::{TEMPLATE, Tiny, weights};

const PROMPT: &str =
    "A prompt that is longer than a slice, and that fills a block of the memory too.";
const PLAIN: &str = "R32Bcqn";

type Change = fn(&Tiny);

async fn answer(tiny: &Tiny) -> Answer {
    ask(&engine(tiny.provider()), &[PROMPT], greedy(8)).await.unwrap()
}

fn retype(tiny: &Tiny, dtype: DType) {
    tiny.save(
        "model.safetensors",
        weights().into_iter().map(|(name, tensor)| (name, tensor.to_dtype(dtype).unwrap())),
    );
}

/// The texts are those of `LlamaForCausalLM` in transformers 5.17, on the same weights.
#[tokio::test]
async fn the_settings_of_the_architecture_are_followed() {
    let llama3 = json!({"rope_type": "llama3", "factor": 8, "low_freq_factor": 1, "high_freq_factor": 4, "original_max_position_embeddings": 64});
    let cases = [
        (json!({}), PLAIN),
        (
            json!({"model_type": "mistral", "sliding_window": null, "rope_scaling": {"type": "dynamic", "factor": 2}}),
            PLAIN,
        ),
        (json!({"tie_word_embeddings": true}), PLAIN),
        (json!({"rms_norm_eps": 0.5}), "}\nB}!q!q"),
        (json!({"rope_theta": 50}), "aO+JIqG+"),
        (json!({"rope_parameters": {"rope_type": "default", "rope_theta": 50}}), "aO+JIqG+"),
        (
            json!({"rope_scaling": {"type": "linear", "rope_type": "linear", "factor": 4}}),
            "+3F$.By?",
        ),
        (json!({"rope_scaling": llama3}), "+3}iRoRo"),
    ];
    for (fields, expected) in cases {
        let tiny = Tiny::configured(fields.clone());
        assert_eq!(answer(&tiny).await.text, expected, "{fields}");
    }
}

#[tokio::test]
async fn the_embedding_is_the_head_only_where_there_is_no_other() {
    let tiny = Tiny::configured(json!({"tie_word_embeddings": true}));
    tiny.save(
        "model.safetensors",
        weights().into_iter().filter(|(name, _)| name != "lm_head.weight"),
    );
    assert_eq!(answer(&tiny).await.text, "xr&\n)))!");
}

#[tokio::test]
async fn however_it_is_saved_it_is_the_same_model() {
    let cases: [(&str, Change); 6] = [
        ("f16", |tiny| retype(tiny, DType::F16)),
        ("f32", |tiny| retype(tiny, DType::F32)),
        ("shards", |tiny| {
            fs::remove_file(tiny.path("model.safetensors")).unwrap();
            tiny.save("a.safetensors", weights().into_iter().take(5));
            tiny.save("b.safetensors", weights().into_iter().skip(5));
            let index = json!({"weight_map": {"lm_head.weight": "a.safetensors", "model.norm.weight": "b.safetensors"}});
            tiny.write("model.safetensors.index.json", index.to_string());
        }),
        ("a template file, saved on Windows", |tiny| {
            tiny.set("tokenizer_config.json", json!({"chat_template": "outdated"}));
            tiny.write(
                "chat_template.jinja",
                format!("\u{feff}{}", TEMPLATE.replace('\n', "\r\n")),
            );
        }),
        ("named templates", |tiny| {
            let templates = json!([{"name": "tool_use", "template": "no"}, {"name": "default", "template": TEMPLATE}]);
            tiny.set("tokenizer_config.json", json!({"chat_template": templates}));
        }),
        ("UTF-16", |tiny| {
            for name in ["config.json", "tokenizer.json", "tokenizer_config.json"] {
                let text = format!("\u{feff}{}", fs::read_to_string(tiny.path(name)).unwrap());
                tiny.write(
                    name,
                    text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>(),
                );
            }
        }),
    ];
    for (name, change) in cases {
        let tiny = Tiny::new();
        change(&tiny);
        assert_eq!(answer(&tiny).await.text, PLAIN, "{name}");
    }
}

#[tokio::test]
async fn any_of_several_tokens_ends_the_answer() {
    let third = PLAIN.as_bytes()[2] - b'!' + 5;
    for file in ["config.json", "generation_config.json"] {
        let tiny = Tiny::new();
        tiny.write("generation_config.json", "{}");
        tiny.set(file, json!({"eos_token_id": [2, third]}));
        let answer = answer(&tiny).await;
        assert_eq!((&*answer.text, answer.finish), (&PLAIN[..2], FinishReason::Stop), "{file}");
    }
}

#[tokio::test]
async fn a_spelled_control_token_gains_and_loses_no_character() {
    let (tiny, prompt) = (Tiny::new(), "<s>old</s> a <");
    let answer = ask(&engine(tiny.provider()), &[prompt], greedy(1)).await.unwrap();
    assert_eq!(answer.input_tokens, prompt.len() as u64 + 2);
}

#[tokio::test]
async fn a_changed_folder_is_converted_again() {
    let tiny = Tiny::new();
    assert_eq!(answer(&tiny).await.text, PLAIN);
    tiny.set("config.json", json!({"rope_theta": 50}));
    assert_ne!(answer(&tiny).await.text, PLAIN);
}

#[tokio::test]
async fn the_template_and_the_models_own_window_may_refuse_a_request() {
    let tiny = Tiny::new();
    let template = format!(
        "{{% if messages | length > 1 %}}{{{{ raise_exception('One turn only') }}}}{{% endif %}}{TEMPLATE}"
    );
    tiny.write("chat_template.jinja", template);
    let (engine, long) = (engine(tiny.provider()), "a".repeat(300));
    for (turns, cause) in [
        (&["a", "b"][..], "One turn only"),
        (&[&long], "has 302 tokens, and the model's context window holds 256"),
    ] {
        let error = ask(&engine, turns, greedy(1)).await.unwrap_err();
        assert_eq!(error.class(), ErrorClass::CapabilityMismatch);
        assert!(error.message().contains(cause), "{error}");
    }
}

#[tokio::test]
async fn a_check_finds_what_the_small_files_give_away() {
    let settings = [
        (json!({"num_local_experts": 8}), "experts (num_local_experts) is not supported"),
        (json!({"quantization_config": {}}), "quantization_config is not supported"),
        (json!({"rope_scaling": {"rope_type": "spiral"}}), "rope_type \"spiral\" is not supported"),
        (json!({"num_attention_heads": 0}), "num_attention_heads must be more than 0"),
        (json!({"num_key_value_heads": 3}), "must be a multiple of num_key_value_heads"),
        (json!({"rms_norm_eps": -1}), "rms_norm_eps is negative"),
        (json!({"layer_types": []}), "must list every layer"),
    ];
    let files: [(_, &[u8], _); 5] = [
        ("config.json", br#"{"model_type": "gpt2"}"#, "model_type \"gpt2\" is not supported"),
        ("config.json", b"{\n,", "config.json: key must be a string at line 2 column 1"),
        ("config.json", b"\"\xe9\"", "config.json: the file is not valid UTF-8 text"),
        ("tokenizer_config.json", b"{}", "has a chat template: use a model"),
        ("chat_template.jinja", b"{% for %}", "chat template is malformed"),
    ];
    let settings = settings.map(|(fields, cause)| (Tiny::configured(fields), cause));
    let files = files.map(|(name, bytes, cause)| (Tiny::with_file(name, bytes), cause));
    let lacking = (Tiny::new(), "model.safetensors was not found in");
    fs::remove_file(lacking.0.path("model.safetensors")).unwrap();
    for (tiny, cause) in settings.into_iter().chain(files).chain([lacking]) {
        let reason = readiness(&engine(tiny.provider())).await.unwrap_err();
        assert!(reason.contains(cause), "{cause}: {reason}");
    }
}

#[tokio::test]
async fn weights_that_cannot_be_right_are_refused() {
    let (integers, infinite) = (Tiny::new(), Tiny::new());
    infinite.save(
        "model.safetensors",
        weights().into_iter().map(|(name, it)| (name, (it / 0.0).unwrap())),
    );
    let start = &fs::read(integers.path("model.safetensors")).unwrap()[..9000];
    retype(&integers, DType::I64);
    let cases = [
        (Tiny::configured(json!({"num_hidden_layers": 1000})), "the weights lack model.layers.2."),
        (Tiny::configured(json!({"num_hidden_layers": 1})), "is no part of the model"),
        (Tiny::configured(json!({"head_dim": null})), "[288, 48], but config.json calls for [48,"),
        (Tiny::configured(json!({"vocab_size": 50})), "token 98, but vocab_size in config.json"),
        (infinite, "the model's weights are damaged"),
        (integers, "is I64, and must be BF16, F16 or F32"),
        (Tiny::with_file("model.safetensors", b"version https://git-lfs"), "git lfs pull"),
        (Tiny::with_file("model.safetensors", start), "the file is truncated"),
        (Tiny::with_file("tokenizer.json", b"[]"), "tokenizer.json: "),
    ];
    for (tiny, cause) in cases {
        let error = ask(&engine(tiny.provider()), &[PROMPT], greedy(1)).await.unwrap_err();
        assert!(error.message().contains(cause) && !error.is_retryable(), "{cause}: {error}");
    }
}

/// On llama.cpp this outgrows the first context.
#[tokio::test]
async fn a_long_conversation_gets_its_memory_as_it_grows() {
    let tiny = Tiny::configured(json!({"max_position_embeddings": 100_000}));
    let (engine, prompt) = (engine(tiny.provider()), "ab".repeat(2045));
    let answer = ask(&engine, &[&prompt], greedy(8)).await.unwrap();
    assert_eq!((answer.input_tokens, answer.output_tokens), (4092, 8));
}
