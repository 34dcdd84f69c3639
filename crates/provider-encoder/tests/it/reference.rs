//! The same models in sentence-transformers and `transformers`.

use std::fs;
use std::process::Command;

use nearside_provider_encoder::{Embed, Quantization, Rerank};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::support::{
    MINI_LM, MS_MARCO, TESTS, engine, error_rate, provider, recording, run, whisper,
};

const TEXTS: [&str; 12] = [
    "Either party may end this agreement with three months' written notice.",
    "The bakery opens at seven and sells out of rye bread by ten.",
    "Die Miete ist bis zum dritten Werktag zu überweisen. Größere Schäden sind zu melden.",
    "Поезд до Казани отправляется в девять вечера с третьего пути.",
    "图书馆周一闭馆，其余时间早上九点开门。",
    "桜は三月の終わりごろに咲き始めます。",
    "تفتح الصيدلية أبوابها حتى منتصف الليل.",
    "बारिश के कारण आज स्कूल बंद रहेंगे।",
    "ร้านกาแฟเปิดทุกวันยกเว้นวันจันทร์",
    "  fn main() {\r\n\tprintln!(\"{}\", 1 + 2);\n}  ",
    "Cafe\u{301} 🌹 ﬁne\u{a0}ＷＩＤＥ",
    "x",
];
const QUERIES: [&str; 3] =
    ["How can the agreement be ended?", "When is bread sold?", "Когда отправляется поезд?"];

/// The texts, and one that reaches past ModernBERT's sliding window.
fn texts() -> Vec<String> {
    TEXTS.map(str::to_owned).into_iter().chain(["Prune the roses in March. ".repeat(25)]).collect()
}

fn ask<T: DeserializeOwned>(order: Value) -> T {
    let mut python =
        Command::new(std::env::var_os("TRANSFORMERS_PYTHON").unwrap_or("python3".into()));
    let answer = run(python.arg(format!("{TESTS}/reference.py")).arg(order.to_string()));
    serde_json::from_slice(&answer).unwrap()
}

fn dot(a: &[f32], b: &[f32]) -> f32 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

fn cosine(a: &[f32], b: &[f32]) -> f32 {
    dot(a, b) / (dot(a, a) * dot(b, b)).sqrt()
}

fn best(scores: impl Iterator<Item = f32>) -> usize {
    scores.enumerate().max_by(|a, b| a.1.total_cmp(&b.1)).unwrap().0
}

#[derive(Deserialize)]
struct Vectors {
    model: String,
    is_random: bool,
    documents: Vec<Vec<f32>>,
    queries: Vec<Vec<f32>>,
}

#[derive(Deserialize)]
struct Scores {
    model: String,
    is_random: bool,
    scores: Vec<Vec<f32>>,
}

/// Random weights are kept whole, so that they show any fault in the arithmetic.
fn quantization(is_random: bool) -> Quantization {
    if is_random { Quantization::F32 } else { Quantization::default() }
}

#[tokio::test]
#[ignore = "needs Python with sentence-transformers"]
async fn vectors_agree_with_sentence_transformers() {
    let (folder, texts) = (tempfile::tempdir().unwrap(), texts());
    let models = [
        MINI_LM,
        "ibm-granite/granite-embedding-107m-multilingual",
        "ibm-granite/granite-embedding-97m-multilingual-r2",
    ];
    let order = json!({"kind": "embed", "models": models, "folder": folder.path(), "texts": texts, "queries": QUERIES});
    let all: Vec<Vectors> = ask(order);
    assert_eq!(all.len(), 7);
    for Vectors { model, is_random, documents, queries } in all {
        let engine = engine(provider::<Embed>(&model).quantization(quantization(is_random)));
        let ours = engine.embed(&texts).await.unwrap().embeddings;
        let mut ours = Vec::from_iter(ours.iter().map(|it| it.to_f32()));
        for query in QUERIES {
            ours.push(engine.embed_query(query).await.unwrap().to_f32());
        }
        for (at, (ours, theirs)) in ours.iter().zip(documents.iter().chain(&queries)).enumerate() {
            let (cosine, lengths) = (cosine(ours, theirs), dot(ours, ours) / dot(theirs, theirs));
            let least = if is_random { 0.9999 } else { 0.995 };
            assert!(
                cosine >= least && (lengths - 1.0).abs() < 0.01,
                "{model}, {at}: {cosine}, {lengths}"
            );
        }
        let (own_documents, own_queries) = ours.split_at(texts.len());
        let nearest =
            |all: &[Vec<f32>], query: &[f32]| best(all.iter().map(|it| cosine(it, query)));
        for (ours, theirs) in own_queries.iter().zip(&queries) {
            assert_eq!(nearest(own_documents, ours), nearest(&documents, theirs), "{model}");
        }
    }
}

/// sentence-transformers would take it for the token.
#[tokio::test]
async fn the_spelling_of_a_special_token_stays_text() {
    let texts = ["one [SEP] two", "one [ sep ] two"];
    let vectors = engine(provider::<Embed>(MINI_LM)).embed(texts).await.unwrap().embeddings;
    assert_eq!(vectors[0].to_f32(), vectors[1].to_f32());
}

#[tokio::test]
#[ignore = "needs Python with sentence-transformers"]
async fn rankings_agree_with_sentence_transformers() {
    let (folder, texts) = (tempfile::tempdir().unwrap(), texts());
    let models = [MS_MARCO, "cross-encoder/mmarco-mMiniLMv2-L12-H384-v1"];
    let order = json!({"kind": "rerank", "models": models, "folder": folder.path(), "texts": texts, "queries": QUERIES});
    let all: Vec<Scores> = ask(order);
    assert_eq!(all.len(), 5);
    for Scores { model, is_random, scores } in all {
        let engine = engine(provider::<Rerank>(&model).quantization(quantization(is_random)));
        for (query, theirs) in QUERIES.iter().zip(scores) {
            let ranking = engine.rerank(*query, &texts).await.unwrap().ranking;
            assert_eq!(ranking[0].index as usize, best(theirs.iter().copied()), "{model}");
            for ranked in ranking {
                let gap = (ranked.score.get() - f64::from(theirs[ranked.index as usize])).abs();
                assert!(gap < if is_random { 0.002 } else { 0.03 }, "{model}, {ranked:?}: {gap}");
            }
        }
    }
}

#[tokio::test]
#[ignore = "needs Python with transformers, and the recordings"]
async fn words_agree_with_transformers() {
    let languages = [("en-book", "en"), ("es", "es"), ("fr", "fr"), ("ru", "ru")];
    let files = languages.map(|(name, _)| recording(&format!("speech/{name}.wav")));
    let theirs: Vec<String> =
        ask(json!({"kind": "transcribe", "model": "openai/whisper-base", "files": files}));
    let (engine, mut sums) = (whisper("base"), [0.0; 2]);
    for ((file, (_, language)), theirs) in files.iter().zip(languages).zip(theirs) {
        let ours = engine.transcribe(file).await.unwrap();
        assert_eq!(ours.language.as_deref(), Some(language));
        // The reading fits one window. The others are cut at different places by the two.
        let (apart, most) =
            (error_rate(&theirs, &ours.text), if language == "en" { 0.03 } else { 0.25 });
        assert!(apart <= most, "{apart}:\n{}\n{theirs}", ours.text);
        let said = fs::read_to_string(file.with_extension("txt")).unwrap();
        let rates = [error_rate(&said, &ours.text), error_rate(&said, &theirs)];
        println!("{language}: {apart} apart, error rates {rates:?}");
        sums = [sums[0] + rates[0], sums[1] + rates[1]];
    }
    assert!(sums[0] <= sums[1] + 0.01 * files.len() as f64, "{sums:?}");
}
