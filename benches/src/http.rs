//! The least that it takes to be a client of Chat Completions, so that a server is what is measured.

use std::net::Ipv4Addr;
use std::sync::LazyLock;
use std::time::Instant;

use anyhow::{Context, Result, bail, ensure};
use bytes::Bytes;
use http_body_util::{BodyExt, Full};
use hyper::body::Incoming;
use hyper::client::conn::http1::{self, SendRequest};
use hyper::{Method, Request};
use hyper_util::rt::TokioIo;
use serde::Deserialize;
use serde_json::json;
use tokio::net::TcpStream;

/// Every request has it, since LiteLLM does not start without one.
pub(crate) static KEY: LazyLock<String> =
    LazyLock::new(|| format!("sk-{:032x}{:032x}", fastrand::u128(..), fastrand::u128(..)));

pub(crate) struct Connection(SendRequest<Full<Bytes>>);

/// A streamed answer.
#[derive(Debug, Default)]
pub(crate) struct Streamed {
    pub(crate) text: String,
    pub(crate) usage: Usage,
    /// Seconds from the request to the first text, to the last, and to the end of the reply.
    pub(crate) first: f64,
    pub(crate) last: f64,
    pub(crate) end: f64,
}

#[derive(Clone, Copy, Debug, Default, Deserialize)]
pub(crate) struct Usage {
    pub(crate) prompt_tokens: usize,
    pub(crate) completion_tokens: usize,
}

#[derive(Deserialize)]
struct Chunk {
    choices: Vec<Choice>,
    usage: Option<Usage>,
}

#[derive(Deserialize)]
struct Choice {
    delta: Delta,
}

#[derive(Deserialize)]
struct Delta {
    content: Option<String>,
}

/// The body of a greedy, streamed request.
pub(crate) fn question(model: &str, prompt: &str, max_tokens: usize) -> Bytes {
    let body = json!({
        "model": model,
        "messages": [{ "role": "user", "content": prompt }],
        "max_tokens": max_tokens,
        "temperature": 0,
        "stream": true,
        "stream_options": { "include_usage": true },
    });
    body.to_string().into()
}

impl Connection {
    pub(crate) async fn open(port: u16) -> Result<Self> {
        let stream = TcpStream::connect((Ipv4Addr::LOCALHOST, port)).await?;
        stream.set_nodelay(true)?;
        let (sender, connection) = http1::handshake(TokioIo::new(stream)).await?;
        tokio::spawn(connection);
        Ok(Self(sender))
    }

    pub(crate) async fn get(&mut self, path: &str) -> Result<()> {
        self.send(Method::GET, path, Bytes::new()).await.map(drop)
    }

    /// `base` is the path of the base URL.
    pub(crate) async fn begin(&mut self, base: &str, question: Bytes) -> Result<Incoming> {
        self.send(Method::POST, &format!("{base}/chat/completions"), question).await
    }

    pub(crate) async fn ask(&mut self, base: &str, question: Bytes) -> Result<Streamed> {
        let (started, mut answer, mut pending) = (Instant::now(), Streamed::default(), Vec::new());
        let (mut body, mut is_done) = (self.begin(base, question).await?, false);
        while let Some(frame) = body.frame().await {
            pending.extend_from_slice(frame?.data_ref().map_or(&[], |data| data));
            let whole = pending.iter().rposition(|&byte| byte == b'\n').map_or(0, |at| at + 1);
            for data in str::from_utf8(&pending[..whole])?
                .lines()
                .filter_map(|it| it.strip_prefix("data: "))
            {
                is_done = data == "[DONE]";
                if !is_done {
                    let chunk = serde_json::from_str(data).with_context(|| data.to_owned())?;
                    answer.add(chunk, started.elapsed().as_secs_f64());
                }
            }
            pending.drain(..whole);
        }
        ensure!(is_done && !answer.text.is_empty(), "the answer broke off: {answer:?}");
        Ok(Streamed { end: started.elapsed().as_secs_f64(), ..answer })
    }

    async fn send(&mut self, method: Method, path: &str, body: Bytes) -> Result<Incoming> {
        let request = Request::builder().method(method).uri(path).header("host", "127.0.0.1");
        let request = request.header("authorization", format!("Bearer {}", *KEY));
        let request = request.header("content-type", "application/json").body(Full::new(body))?;
        self.0.ready().await?;
        let (head, body) = self.0.send_request(request).await?.into_parts();
        if !head.status.is_success() {
            bail!(
                "{}: {}",
                head.status,
                String::from_utf8_lossy(&body.collect().await?.to_bytes())
            );
        }
        Ok(body)
    }
}

impl Streamed {
    fn add(&mut self, chunk: Chunk, now: f64) {
        self.usage = chunk.usage.unwrap_or(self.usage);
        for text in
            chunk.choices.into_iter().filter_map(|it| it.delta.content).filter(|it| !it.is_empty())
        {
            if self.text.is_empty() {
                self.first = now;
            }
            self.text += &text;
            self.last = now;
        }
    }
}
