//! Embeddings and reranking.

use nearside_engine::contracts::{ErrorCode, Overflow};
use nearside_provider_encoder::{Embed, LocalEmbed, Model, Rerank};

use crate::support::{MINI_LM, MS_MARCO, engine, provider};

const NOTES: [&str; 3] = [
    "The bakery opens at seven and sells out of rye bread by ten.",
    "Either party may end this agreement with three months' written warning.",
    "Prune the roses in March, before the buds open.",
];
const QUERY: &str = "How long is the notice period for terminating the contract?";

/// Far past the window, with the one sentence that answers the query near its end.
fn long_text() -> String {
    format!("{}{} {}", format!("{} Größe 🌹. ", NOTES[2]).repeat(60), NOTES[1], NOTES[0])
}

#[tokio::test]
async fn a_query_is_nearest_to_the_text_that_answers_it() {
    let engine = engine(provider::<Embed>(MINI_LM));
    let (notes, query) =
        (engine.embed(NOTES).await.unwrap(), engine.embed_query(QUERY).await.unwrap());
    assert_eq!((notes.model.as_str(), query.vector.len()), (MINI_LM, 384));
    let cosines = Vec::from_iter(notes.embeddings.iter().map(|it| it.similarity(&query)));
    assert!(cosines[1] > 0.4 && cosines[0] < 0.2 && cosines[2] < 0.2, "{cosines:?}");

    let short = engine.options().dimensions(64).embed_query(QUERY).await.unwrap().to_f32();
    let length: f32 = short.iter().map(|it| it * it).sum();
    assert!(short.len() == 64 && (length - 1.0).abs() < 1e-5);
    let error = engine.options().dimensions(385).embed(NOTES).await.unwrap_err();
    assert!(error.message().contains("only 384"), "{error}");
}

#[tokio::test]
async fn a_vector_does_not_depend_on_its_neighbours() {
    let (engine, mut random) = (engine(provider::<Embed>(MINI_LM)), fastrand::Rng::with_seed(1));
    let texts = Vec::from_iter((0..40).map(|at| NOTES[at % 3].repeat(random.usize(1..12))));
    let together = engine.embed(&texts).await.unwrap().embeddings;
    for at in [0, 7, 22, 39] {
        let alone = engine.embed([&texts[at]]).await.unwrap().embeddings.remove(0);
        assert_eq!(alone.vector, together[at].vector, "text {at}");
    }
}

#[tokio::test]
async fn a_long_text_is_refused_by_name_unless_it_may_be_cut_or_split() {
    let (engine, long) = (engine(provider::<Embed>(MINI_LM)), long_text());
    let error = engine.embed([NOTES[0], &long]).await.unwrap_err();
    assert_eq!(error.code(), Some(ErrorCode::InputTooLong));
    assert!(error.message().contains("/embed/texts/1 is longer than the model's window of 256"));

    let spans = async |overflow| {
        let all = engine.options().overflow(overflow).embed([&long]).await.unwrap().embeddings;
        Vec::from_iter(all.into_iter().map(|it| it.span.unwrap()))
    };
    let [cut] = &spans(Overflow::Truncate).await[..] else { panic!("not one vector") };
    assert!(cut.start == 0 && (700..1200).contains(&cut.end), "{cut:?}");
    let (parts, chars) = (spans(Overflow::Split).await, Vec::from_iter(long.chars()));
    assert_eq!(Vec::from_iter(parts.iter().map(|it| it.text.as_str())).join(" "), long);
    for part in parts {
        assert_eq!(String::from_iter(&chars[part.start as usize..part.end as usize]), *part.text);
    }
}

#[tokio::test]
async fn a_prompt_goes_before_the_texts_that_it_is_for() {
    let plain = engine(provider::<Embed>(MINI_LM));
    let prompted =
        engine(provider::<Embed>(MINI_LM).query_prompt("query: ").document_prompt("passage: "));
    let expected = plain.embed(["query: roses", "passage: roses"]).await.unwrap().embeddings;
    assert_eq!(prompted.embed_query("roses").await.unwrap().vector, expected[0].vector);
    assert_eq!(prompted.embed(["roses"]).await.unwrap().embeddings[0].vector, expected[1].vector);
}

#[tokio::test]
async fn a_long_document_is_ranked_by_its_best_passage() {
    let (engine, long) = (engine(provider::<Rerank>(MS_MARCO)), long_text());
    let ranking = engine.rerank(QUERY, NOTES).await.unwrap().ranking;
    assert_eq!((ranking.len(), ranking[0].index), (3, 1));

    let documents = [NOTES[0], "", &long];
    let error = engine.rerank(QUERY, documents).await.unwrap_err();
    assert!(error.message().contains("/rerank/documents/2"), "{error}");
    let ranking = engine.options().passages(200).rerank(QUERY, documents).await.unwrap().ranking;
    assert_eq!((ranking.len(), ranking[0].index), (3, 2));
    assert!(ranking[0].span.as_ref().unwrap().text.contains(NOTES[1]), "{ranking:?}");

    let split = engine.options().overflow(Overflow::Split);
    let error = split.rerank(long, NOTES).await.unwrap_err();
    assert!(error.message().contains("leaves it no room"), "{error}");
}

#[tokio::test]
async fn a_model_that_does_not_fit_the_task_is_refused_with_the_cause() {
    let error = engine(provider::<Rerank>(MINI_LM)).rerank(QUERY, NOTES).await.unwrap_err();
    assert!(error.to_string().contains("cross-encoder"), "{error}");

    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("config.json"), r#"{"model_type": "t5"}"#).unwrap();
    let provider = LocalEmbed::new("local").model(Model::folder(folder.path()));
    let error = engine(provider).embed(NOTES).await.unwrap_err();
    assert!(error.to_string().contains(r#"model_type "t5" is not supported"#), "{error}");
}
