//! Embedding and reranking.

use nearside_contracts::{EmbedOutput, Embedding, Overflow, Purpose, RerankOutput, TaskOutput};

use super::Options;
use crate::engine::Engine;
use crate::error::Error;

impl Engine {
    /// A vector for each text that is to be searched for, and the name of the model that made them.
    pub async fn embed(
        &self,
        texts: impl IntoIterator<Item = impl Into<String>>,
    ) -> Result<EmbedOutput, Error> {
        self.options().embed(texts).await
    }

    /// The vector of a text to search with. [`Embedding::similarity`] compares it with the others.
    pub async fn embed_query(&self, query: impl Into<String>) -> Result<Embedding, Error> {
        self.options().embed_query(query).await
    }

    /// The documents' indices and scores, the most relevant to the query first.
    pub async fn rerank(
        &self,
        query: impl Into<String>,
        documents: impl IntoIterator<Item = impl Into<String>>,
    ) -> Result<RerankOutput, Error> {
        self.options().rerank(query, documents).await
    }
}

impl Options {
    /// [`Engine::embed`], with these options.
    pub async fn embed(
        &self,
        texts: impl IntoIterator<Item = impl Into<String>>,
    ) -> Result<EmbedOutput, Error> {
        let request =
            self.embed_request(texts.into_iter().map(Into::into).collect(), Purpose::Document)?;
        Ok(embeddings(self.engine.run(request).await?.output))
    }

    /// [`Engine::embed_query`], with these options. A query is never split.
    pub async fn embed_query(&self, query: impl Into<String>) -> Result<Embedding, Error> {
        let mut request = self.embed_request(vec![query.into()], Purpose::Query)?;
        request.embed.max_chars = None;
        request.embed.overflow.take_if(|overflow| *overflow == Overflow::Split);
        Ok(embeddings(self.engine.run(request).await?.output).embeddings.remove(0))
    }

    /// [`Engine::rerank`], with these options.
    pub async fn rerank(
        &self,
        query: impl Into<String>,
        documents: impl IntoIterator<Item = impl Into<String>>,
    ) -> Result<RerankOutput, Error> {
        let request =
            self.rerank_request(query.into(), documents.into_iter().map(Into::into).collect())?;
        let TaskOutput::Ranking(output) = self.engine.run(request).await?.output else {
            unreachable!("reranking has a ranking for its output");
        };
        Ok(output)
    }
}

fn embeddings(output: TaskOutput) -> EmbedOutput {
    let TaskOutput::Embeddings(output) = output else {
        unreachable!("embedding has vectors for its output")
    };
    output
}
