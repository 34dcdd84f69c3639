//! Probes, on the scripted network.

use super::*;

/// The token that the network likes best after each probe, in a round after that of the prompt.
fn explore(session: &mut Session, prompt: &str, endings: &[&str]) -> Result<String, Error> {
    session.share(&testing::encode("shared by all: "))?;
    session.logits(vec![testing::encode(prompt)])?;
    let logits = session
        .logits(endings.iter().map(|it| testing::encode(&format!("{prompt}{it}"))).collect())?;
    let best =
        |logits: Vec<f32>| logits.iter().position(|&logit| logit == 100.0).unwrap() as u8 as char;
    Ok(logits.into_iter().map(best).collect())
}

#[tokio::test]
async fn probes_cost_only_what_is_new_and_share_a_pass_where_the_network_can() {
    for invariant in [true, false] {
        let (generator, passes) = scripted("-------0123456789abcdefgh", invariant);
        let found = generator
            .probe(|session| explore(session, "shared by all: text", &["x", "yy", "zzz"]))
            .await;
        assert_eq!(found.unwrap(), "def");
        let computed =
            |passes: &[Vec<Range<usize>>]| passes.iter().flatten().map(Range::len).sum::<usize>();
        let first = std::mem::take(&mut *passes.lock().unwrap());
        assert_eq!(computed(&first), 19 + 1 + 2 + 3);
        assert_eq!(first.iter().map(Vec::len).max().unwrap(), if invariant { 3 } else { 1 });

        let found =
            generator.probe(|session| explore(session, "shared by all: more", &["x"])).await;
        assert_eq!((found.unwrap().as_str(), computed(&passes.lock().unwrap())), ("d", 1 + 4 + 1));
    }
}

#[tokio::test]
async fn a_probe_past_the_window_or_a_failed_pass_ends_only_its_session() {
    let (generator, _) = scripted("0123456789abcdefgh", true);
    let long = generator.probe(|session| explore(session, &"a".repeat(100), &[])).await;
    assert!(matches!(long, Err(Error::TooLong(_))));
    assert!(generator.probe(|session| explore(session, "~", &["x"])).await.is_err());
    assert_eq!(generator.probe(|session| explore(session, "a", &["x"])).await.unwrap(), "2");
}
