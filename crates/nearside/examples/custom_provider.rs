//! Adds a provider that answers what it knows by heart, and leaves the rest to the next one.

use nearside::Engine;
use nearside::contracts::ProviderType;
use nearside::provider::{Attempt, Completion, Declaration, Provider, ProviderError, async_trait};
use nearside::testing::ScriptedProvider;

struct Faq(&'static [(&'static str, &'static str)]);

#[async_trait]
impl Provider for Faq {
    fn declare(&self) -> Declaration {
        Declaration::text("faq", ProviderType::Local).model("faq-1")
    }

    async fn execute(&self, attempt: &Attempt) -> Result<Completion, ProviderError> {
        let question = attempt.conversation().last().map(|(_role, words)| words);
        let known = self.0.iter().find(|(known, _)| Some(*known) == question);
        // A mismatch falls back, and is not held against the provider.
        let (_, answer) =
            known.ok_or_else(|| ProviderError::mismatch("the question is not a known one"))?;
        for word in answer.split_inclusive(' ') {
            attempt.text(word).await;
        }
        Ok(Completion::default())
    }
}

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let engine = Engine::builder()
        .provider(Faq(&[("When do you open?", "At nine.")]))
        .provider(ScriptedProvider::text("cloud", ProviderType::Cloud).says("Let me think."))
        .build()?;
    for question in ["When do you open?", "Why is the sky blue?"] {
        println!("{question} {}", engine.generate_text(question).await?);
    }
    Ok(())
}
