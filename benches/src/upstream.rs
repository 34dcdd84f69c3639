//! A Chat Completions server on the loopback interface, in a process of its own.

use std::convert::Infallible;
use std::io::{BufRead, BufReader, Read};
use std::net::Ipv4Addr;
use std::process::{Child, Command, Stdio};
use std::sync::LazyLock;

use anyhow::{Context, Result, bail};
use bytes::Bytes;
use futures_util::stream::{self, BoxStream, StreamExt};
use http_body_util::{BodyExt, StreamBody};
use hyper::body::{Frame, Incoming};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Request, Response};
use hyper_util::rt::TokioIo;
use serde_json::{Value, json};
use tokio::net::TcpSocket;
use tokio::sync::Barrier;

pub(crate) const MODEL: &str = "gpt-4o-mini";
/// How many streams [`Reply::Crowded`] keeps open together.
pub(crate) const CROWD: usize = 1000;
const WORDS: [&str; 4] = [" The", " ferry", " left", " early."];

/// What the server answers. The path of a request selects it.
#[derive(Clone, Copy)]
pub(crate) enum Reply {
    /// So many chunks of content, then a finish reason, the usage and `[DONE]`.
    Chunks(usize),
    /// Two chunks, the second only once a whole crowd of streams has had its first.
    Crowded,
    EndlessLine,
    EndlessChunks,
}

impl Reply {
    /// What the content adds up to, where it has an end.
    pub(crate) fn text(self) -> Option<String> {
        let words = |count| WORDS.into_iter().cycle().take(count).collect();
        match self {
            Self::Chunks(count) => Some(words(count)),
            Self::Crowded => Some(words(2)),
            Self::EndlessLine | Self::EndlessChunks => None,
        }
    }

    pub(crate) fn base_url(self, port: u16) -> String {
        let name = match self {
            Self::Chunks(count) => &count.to_string(),
            Self::Crowded => "crowded",
            Self::EndlessLine => "endless-line",
            Self::EndlessChunks => "endless-chunks",
        };
        format!("http://127.0.0.1:{port}/{name}")
    }

    fn at(path: &str) -> Result<Self> {
        Ok(match path.strip_suffix("/chat/completions").and_then(|path| path.strip_prefix('/')) {
            Some("crowded") => Self::Crowded,
            Some("endless-line") => Self::EndlessLine,
            Some("endless-chunks") => Self::EndlessChunks,
            Some(count) => Self::Chunks(count.parse()?),
            None => bail!("nothing is served at {path}"),
        })
    }

    fn events(self) -> BoxStream<'static, Bytes> {
        static CROWDED: LazyLock<Barrier> = LazyLock::new(|| Barrier::new(CROWD));
        static CONTENT: LazyLock<[Bytes; 4]> =
            LazyLock::new(|| WORDS.map(|word| choice(&json!({ "content": word }), None)));
        static ENDING: LazyLock<[Bytes; 3]> = LazyLock::new(|| {
            let usage = json!({ "prompt_tokens": 9, "completion_tokens": 9, "total_tokens": 18 });
            let done = Bytes::from_static(b"data: [DONE]\n\n");
            [choice(&json!({}), Some("stop")), chunk(&json!([]), &usage), done]
        });

        let content = stream::iter(CONTENT.iter().cycle().cloned());
        let ending = stream::iter(ENDING.iter().cloned());
        match self {
            Self::Chunks(count) => content.take(count).chain(ending).boxed(),
            Self::Crowded => {
                let second = stream::once(async {
                    CROWDED.wait().await;
                    CONTENT[1].clone()
                });
                content.take(1).chain(second).chain(ending).boxed()
            }
            Self::EndlessLine => {
                let filler = stream::repeat(Bytes::from_static(&[b'a'; 4096]));
                stream::iter([Bytes::from_static(b"data: ")]).chain(filler).boxed()
            }
            Self::EndlessChunks => content.boxed(),
        }
    }
}

fn choice(delta: &Value, finish: Option<&str>) -> Bytes {
    let choice = json!({ "index": 0, "delta": delta, "logprobs": null, "finish_reason": finish });
    chunk(&json!([choice]), &Value::Null)
}

/// An event with the fields that OpenAI sends.
fn chunk(choices: &Value, usage: &Value) -> Bytes {
    let chunk = json!({
        "id": "chatcmpl-0123456789abcdefghijklmnopqrs",
        "object": "chat.completion.chunk",
        "created": 1_750_000_000,
        "model": MODEL,
        "service_tier": "default",
        "system_fingerprint": "fp_0123456789",
        "choices": choices,
        "usage": usage,
    });
    format!("data: {chunk}\n\n").into()
}

/// The running server. Dropping it ends the process.
pub(crate) struct Server {
    process: Child,
    pub(crate) port: u16,
}

impl Server {
    pub(crate) fn start() -> Result<Self> {
        let mut command = Command::new(std::env::current_exe()?);
        let mut process =
            command.arg("upstream").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let mut port = String::new();
        BufReader::new(process.stdout.take().context("no pipe")?).read_line(&mut port)?;
        Ok(Self { process, port: port.trim().parse().context("the server did not start")? })
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        // Waiting closes its input.
        self.process.wait().ok();
    }
}

/// Prints its port, and serves on one thread until its input is closed.
pub(crate) fn serve() -> Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    runtime.block_on(async {
        let socket = TcpSocket::new_v4()?;
        socket.bind((Ipv4Addr::LOCALHOST, 0).into())?;
        let listener = socket.listen(2 * CROWD as u32)?;
        println!("{}", listener.local_addr()?.port());
        let mut closed = tokio::task::spawn_blocking(|| std::io::stdin().read_to_end(&mut vec![]));
        loop {
            let (connection, _) = tokio::select! {
                accepted = listener.accept() => accepted?,
                _ = &mut closed => return Ok(()),
            };
            connection.set_nodelay(true)?;
            let connection = TokioIo::new(connection);
            tokio::spawn(http1::Builder::new().serve_connection(connection, service_fn(respond)));
        }
    })
}

type Body = StreamBody<BoxStream<'static, Result<Frame<Bytes>, Infallible>>>;

async fn respond(request: Request<Incoming>) -> Result<Response<Body>> {
    let reply = Reply::at(request.uri().path())?;
    request.into_body().collect().await?;
    let body = StreamBody::new(reply.events().map(|event| Ok(Frame::data(event))).boxed());
    Ok(Response::builder().header("content-type", "text/event-stream").body(body)?)
}
