//! The shared machinery, on a scripted network whose tokens are bytes.

use std::future::ready;
use std::ops::Range;
use std::sync::Mutex;

use nearside_transformer::Token;
use serde_json::{Value, json};

use super::*;
use crate::backend::Chunk;
use crate::conversation::{Calling, Response};
use crate::testing::{self, END, parse, template, user};

mod batching;

const CHUNK_SIZE: usize = 4;

const LIMITS: BatchLimits = BatchLimits { requests: 4, tokens: 10_000, idle_bytes: 1000 };

/// For each pass, the positions that were computed of each sequence.
type Passes = Arc<Mutex<Vec<Vec<Range<usize>>>>>;

/// Continues `script` from wherever it has got to, and records its passes. Denied that, it would
/// rather close what is open than do anything else. Its cache is the tokens, of a byte each.
struct ScriptedNetwork {
    script: Vec<Token>,
    invariant: bool,
    passes: Passes,
}

impl Network for ScriptedNetwork {
    type Cache = Vec<Token>;

    fn chunk_size(&self) -> usize {
        CHUNK_SIZE
    }

    fn is_batch_invariant(&self) -> bool {
        self.invariant
    }

    fn new_cache(&self) -> Result<Vec<Token>, Error> {
        Ok(Vec::new())
    }

    fn fork(&self, cache: &Vec<Token>) -> Option<Vec<Token>> {
        self.invariant.then(|| cache.clone())
    }

    fn bytes(&self, caches: &[&Vec<Token>]) -> usize {
        caches.iter().map(|cache| cache.len()).sum()
    }

    fn rewind(&self, cache: &mut Vec<Token>, length: usize) -> usize {
        cache.truncate(length);
        length
    }

    fn reserve(&self, _: &mut Vec<Token>, _: usize) -> Result<bool, Error> {
        Ok(false)
    }

    fn forward(&mut self, chunks: Vec<Chunk<'_, Vec<Token>>>) -> Result<Vec<Vec<f32>>, Error> {
        let ranges = chunks.iter().map(|it| it.position..it.position + it.tokens.len());
        self.passes.lock().unwrap().push(ranges.collect());
        let run = |Chunk { cache, tokens, position, wants_logits }: Chunk<'_, Vec<Token>>| {
            assert!(cache.len() == position && !tokens.contains(&b'~'.into()));
            cache.extend(tokens);
            let mut logits = vec![0.0; testing::vocabulary().pieces.len()];
            b"\"}]:t"
                .iter()
                .zip([5.0, 4.0, 3.0, 2.0, 1.0])
                .for_each(|(&byte, logit)| logits[usize::from(byte)] = logit);
            logits[self.script.get(cache.len()).copied().unwrap_or(END) as usize] = 100.0;
            logits.extend(tokens.contains(&b'^'.into()).then_some(200.0));
            wants_logits.then_some(logits)
        };
        Ok(chunks.into_iter().filter_map(run).collect())
    }
}

fn scripted(script: &str, invariant: bool) -> (Arc<Generator>, Passes) {
    generator(LIMITS, ECHO, script, invariant, 100)
}

const ECHO: &str = "{{ messages[0].content }}";

fn generator(
    limits: BatchLimits,
    source: &str,
    script: &str,
    invariant: bool,
    window: usize,
) -> (Arc<Generator>, Passes) {
    let passes = Passes::default();
    let network =
        ScriptedNetwork { script: testing::encode(script), invariant, passes: Arc::clone(&passes) };
    let chat = Chat::new(template(source), testing::vocabulary(), window).unwrap();
    (Arc::new(Generator::new(chat, Sampling::default(), network, limits)), passes)
}

async fn collect(
    generator: &Arc<Generator>,
    conversation: Conversation,
    options: Options,
) -> Result<(Vec<String>, Outcome), Error> {
    let mut deltas = Vec::new();
    let emit = |delta| {
        if let Delta::Text(text) = delta {
            deltas.push(text);
        }
        ready(())
    };
    let outcome = Arc::clone(generator).generate(conversation, options, emit).await?;
    Ok((deltas, outcome))
}

async fn deltas(
    generator: &Arc<Generator>,
    prompt: &str,
    options: Options,
) -> (Vec<String>, Finish) {
    let (deltas, outcome) = collect(generator, user(prompt), options).await.unwrap();
    (deltas, outcome.finish)
}

/// What comes of a model that would say `preferred`: the text, then each call, and the finish.
async fn answer(
    conversation: Conversation,
    preferred: &str,
    max_tokens: usize,
) -> (String, Finish) {
    let (generator, _) = generator(LIMITS, ">", &format!(">{preferred}"), true, 5000);
    let options =
        Options { max_tokens: Some(max_tokens), temperature: Some(0.0), ..Options::default() };
    let (deltas, outcome) = collect(&generator, conversation, options).await.unwrap();
    let calls = outcome.calls.iter().map(|call| format!("|{}({})", call.name, call.arguments));
    (deltas.into_iter().chain(calls).collect(), outcome.finish)
}

fn with_schema(schema: Value) -> Conversation {
    Conversation { response: Response::Schema(parse(schema)), ..user("") }
}

#[tokio::test]
async fn an_answer_is_taken_apart_into_text_and_calls() {
    const NOW: &str = r#"<tool_call>{"name": "now", "arguments": {}}</tool_call>"#;
    let oslo =
        "<tool_call>\n{\"name\": \"weather\", \"arguments\": {\"city\": \"Oslo\"}}\n</tool_call>";
    let optional = Conversation { tools: testing::tools(), ..user("") };
    let required = Conversation { calling: Calling::AtLeastOne, ..optional.clone() };
    let once = Conversation { calling: Calling::ExactlyOne, ..optional.clone() };
    let either = Conversation { response: Response::AnyJson, ..optional.clone() };
    let cases = [
        (&user(""), format!("<think>Hm.</think>\n\nYes {NOW}"), format!("Yes {NOW}")),
        (&optional, "No tool <tool. \n".to_owned(), "No tool <tool. \n".to_owned()),
        (&optional, format!("\n{oslo}\n{NOW}"), r#"|weather({"city":"Oslo"})|now({})"#.to_owned()),
        (
            &optional,
            format!("<think>{oslo}</think>Let me see.\n{NOW} Done."),
            "Let me see.|now({})".to_owned(),
        ),
        (&optional, NOW.replace("now", "nix"), "|now({})".to_owned()),
        (&required, NOW.to_owned(), "|now({})".to_owned()),
        (&once, format!("{NOW}{NOW}"), "|now({})".to_owned()),
        (&either, NOW.to_owned(), "|now({})".to_owned()),
        (&either, "\n{\"a\": 1} and more".to_owned(), "{\"a\": 1}".to_owned()),
    ];
    for (conversation, preferred, expected) in cases {
        let actual = answer(conversation.clone(), &preferred, 500).await;
        assert_eq!(actual, (expected, Finish::Stop), "{preferred}");
    }
    assert_eq!(answer(optional, oslo, 20).await, ("|()".to_owned(), Finish::Length));
}

#[tokio::test]
async fn a_grammar_overrules_the_model_and_ends_the_answer() {
    let flag = json!({"type": "object", "properties": {"ok": {"const": true}}, "required": ["ok"]});
    let cases = [
        (flag.clone(), r#"{"ok": true} Anything else?"#, r#"{"ok": true}"#),
        (flag, "Certainly! Here it is.", r#"{"ok":true}"#),
        (json!({"type": "integer"}), "12.5", "12"),
        (json!({"type": "string"}), "\"Unclosed", "\"Unclosed\""),
    ];
    for (schema, preferred, expected) in cases {
        let actual = answer(with_schema(schema), preferred, 500).await;
        assert_eq!(actual, (expected.to_owned(), Finish::Stop));
    }
}

#[tokio::test]
async fn reasoning_that_never_closes_is_no_answer() {
    let (opened, _) = generator(LIMITS, "<think>", "<think>Hm.</think>Yes", true, 100);
    assert_eq!(deltas(&opened, "", Options::default()).await.0.concat(), "Yes");
    let (unclosed, _) = scripted("><think>Hm.", true);
    let error = collect(&unclosed, user(">"), Options::default()).await.unwrap_err();
    assert!(error.to_string().contains("in the middle of its reasoning"), "{error}");
}

#[tokio::test]
async fn an_answer_that_cycles_ends_early_and_one_that_only_repeats_does_not() {
    let lines = |line: fn(usize) -> String| (1..120).map(line).collect::<String>();
    let zeros = format!("[{}0]", "0, ".repeat(299));
    let cases = [
        (user(""), "And so on. ".repeat(100), Finish::Cycle),
        (user(""), lines(|n| format!("{n}. Apple pie\n")), Finish::Cycle),
        (user(""), "!".repeat(1000), Finish::Cycle),
        (with_schema(json!({})), zeros.clone(), Finish::Cycle),
        (with_schema(json!({"minItems": 300})), zeros, Finish::Stop),
        (user(""), lines(|n| format!("{n}\n")), Finish::Stop),
        (user(""), format!("```\n{}```", lines(|n| format!("check(item[{n}]);\n"))), Finish::Stop),
        (
            user(""),
            format!("[{}]", lines(|n| format!("{{\"id\": {n}, \"ok\": true}},"))),
            Finish::Stop,
        ),
    ];
    for (conversation, preferred, expected) in cases {
        let (text, finish) = answer(conversation, &preferred, 4000).await;
        assert_eq!(finish, expected, "{text}");
        assert!(
            preferred.starts_with(&text) && (text == preferred) == (finish == Finish::Stop),
            "{text}"
        );
    }
}

#[test]
fn only_prose_that_repeats_itself_is_penalized() {
    let cases = [
        ("", "It is a fine day. It is a fine", true),
        ("", "It is a fine day. So fine", false),
        ("It is a fine day.", "It is a fine day. It is a fine", false),
        ("", "```\nIt is a fine day. It is a fine", false),
        ("", "Code:\n    It is a fine day. It is a fine", false),
        ("", "[\"It is a fine day. It is a fine", false),
    ];
    // A token that starts a word, as those of real vocabularies do.
    let (mut vocabulary, day) = (testing::vocabulary(), 257);
    vocabulary.pieces[day].bytes = b" day".to_vec();
    let encode = |text: &str| testing::encode(&text.replace(" day", testing::ADDED[1]));
    for (prompt, answer, is_penalized) in cases {
        let mut repetition = repetition::Repetition::new(&encode(prompt), &vocabulary, 0);
        for token in encode(answer) {
            repetition.push(token, vocabulary.text(token), false);
        }
        let mut logits = vec![1.0; vocabulary.pieces.len()];
        repetition.penalize(&mut logits, &vocabulary, 1.0);
        let lowered: Vec<_> = (0..logits.len()).filter(|&token| logits[token] < 1.0).collect();
        assert_eq!(lowered, Vec::from_iter(is_penalized.then_some(day)), "{answer}");
    }
}

#[tokio::test]
async fn deltas_are_whole_characters_up_to_a_stop() {
    let limit = |count| Options { max_tokens: Some(count), ..Options::default() };
    let stop = |sequence: &str| Options { stop: vec![sequence.to_owned()], ..Options::default() };
    let cases: [(Options, &[&str], Finish); 6] = [
        (Options::default(), &["a", "é", "🦀", "b"], Finish::Stop),
        (limit(3), &["a", "é"], Finish::Length),
        (limit(5), &["a", "é", "\u{fffd}"], Finish::Length),
        (stop("é🦀"), &["a"], Finish::Stop),
        (stop("🦀bc"), &["a", "é", "🦀b"], Finish::Stop),
        (Options { max_tokens: Some(3), ..stop("é") }, &["a"], Finish::Stop),
    ];
    let (generator, _) = scripted(">aé🦀b", true);
    for (options, expected, finish) in cases {
        let (texts, actual) = deltas(&generator, ">", options.clone()).await;
        assert!(texts == expected && actual == finish, "{options:?}: {texts:?} {actual:?}");
    }
}

#[tokio::test]
async fn the_window_bounds_prompt_and_answer() {
    let (generator, _) = scripted(&"a".repeat(200), true);
    assert_eq!(
        deltas(&generator, &"a".repeat(99), Options::default()).await,
        (vec!["a".to_owned()], Finish::Length)
    );
    for (length, count) in [(100, "has 100 tokens"), (2000, "has at least 134 tokens")] {
        let refused = collect(&generator, user(&"a".repeat(length)), Options::default()).await;
        let error = refused.unwrap_err().to_string();
        assert!(error.contains(count) && error.contains("holds 100"), "{error}");
    }
}
