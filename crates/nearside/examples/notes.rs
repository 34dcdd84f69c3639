//! Answers a question about a folder of notes, with nothing leaving the device.

use nearside::contracts::Privacy;

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let [_, folder, question] = &Vec::from_iter(std::env::args())[..] else {
        return Err("usage: notes FOLDER QUESTION".into());
    };
    let mut notes = Vec::new();
    for entry in std::fs::read_dir(folder)? {
        let path = entry?.path();
        if path.extension().is_some_and(|it| it == "md" || it == "txt") {
            notes.push(std::fs::read_to_string(path)?);
        }
    }
    notes.retain(|note| !note.trim().is_empty());

    let engine = nearside::Config::default().auto_download(true).build()?;
    let local = engine.options().privacy(Privacy::LocalRequired).passages(800).temperature(0.0);

    // Vectors find the twenty nearest passages quickly. An application would store them.
    let mut passages = local.embed(&notes).await?.embeddings;
    let query = local.embed_query(question).await?;
    passages.sort_by(|a, b| b.similarity(&query).total_cmp(&a.similarity(&query)));
    let nearest = Vec::from_iter(passages.iter().take(20).map(|passage| match &passage.span {
        Some(span) => span.text.as_str(),
        None => &notes[passage.index as usize],
    }));

    // The reranker reads each beside the question, which is slower and more exact.
    let ranking = local.rerank(question, nearest.clone()).await?.ranking;
    let best = Vec::from_iter(ranking.iter().take(3).map(|it| nearest[it.index as usize]));

    let prompt = format!("{}\n\nAnswer from these notes: {question}", best.join("\n\n"));
    println!("{}", local.generate_text(prompt).await?);
    Ok(())
}
