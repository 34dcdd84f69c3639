//! An HTTP server that follows a script, down to how its bytes are cut and when it hangs up.

use std::collections::HashMap;
use std::io;
use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{Notify, watch};
use tokio::task::JoinSet;

#[derive(Clone)]
pub(crate) enum Action {
    Send(Vec<u8>),
    /// Sends the same bytes until the client hangs up.
    Flood(Vec<u8>),
    /// Waits until the test lets it go on.
    Wait(Arc<Notify>),
    /// Sends nothing more until the client hangs up.
    Hang,
    /// Hangs up in the middle of the body.
    Cut,
    /// Ends the body, and hangs up as soon as the next request comes.
    Retire,
}

#[derive(Clone)]
pub(crate) struct Reply {
    status: u16,
    headers: Vec<(&'static str, String)>,
    actions: Vec<Action>,
}

impl Reply {
    pub(crate) fn new(status: u16, content_type: &str) -> Self {
        Self { status, headers: vec![("content-type", content_type.into())], actions: Vec::new() }
    }

    pub(crate) fn json(status: u16, body: Value) -> Self {
        Self::new(status, "application/json").send(body.to_string())
    }

    pub(crate) fn header(mut self, name: &'static str, value: &str) -> Self {
        self.headers.push((name, value.into()));
        self
    }

    pub(crate) fn send(self, bytes: impl Into<Vec<u8>>) -> Self {
        self.then(Action::Send(bytes.into()))
    }

    /// Sends each byte as an HTTP chunk of its own.
    pub(crate) fn dribble(self, bytes: impl Into<Vec<u8>>) -> Self {
        bytes.into().into_iter().fold(self, |reply, byte| reply.send([byte]))
    }

    pub(crate) fn then(mut self, action: Action) -> Self {
        self.actions.push(action);
        self
    }
}

#[derive(Debug, Clone)]
pub(crate) struct Call {
    /// With the query.
    pub(crate) path: String,
    pub(crate) authorization: Option<String>,
    pub(crate) headers: HashMap<String, String>,
    pub(crate) body: Value,
    pub(crate) bytes: Vec<u8>,
}

impl Call {
    pub(crate) fn is_check(&self) -> bool {
        self.path.contains("/models") || self.path.contains("/api/show")
    }
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Log {
    pub(crate) connections: usize,
    pub(crate) closed: usize,
    pub(crate) requests: Vec<Call>,
}

type Script = Arc<dyn Fn(&Call) -> Reply + Send + Sync>;

/// Lives as long as the test's runtime.
pub(crate) struct Server {
    pub(crate) origin: String,
    pub(crate) log: watch::Receiver<Log>,
}

impl Server {
    /// Passes its checks, and gives this reply to everything else.
    pub(crate) async fn replying(reply: Reply) -> Self {
        Self::answering(move |_| reply.clone()).await
    }

    /// Passes its checks, and leaves everything else to `script`.
    pub(crate) async fn answering(script: impl Fn(&Call) -> Reply + Send + Sync + 'static) -> Self {
        Self::scripted(move |call| match call.is_check() {
            true if call.path.contains("/models") => Reply::json(200, json!({ "data": [] })),
            true => Reply::json(404, json!({})),
            false => script(call),
        })
        .await
    }

    pub(crate) async fn scripted(script: impl Fn(&Call) -> Reply + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let origin = format!("http://{}", listener.local_addr().unwrap());
        let (script, (writer, log)): (Script, _) =
            (Arc::new(script), watch::channel(Log::default()));
        tokio::spawn(async move {
            let mut connections = JoinSet::new();
            while let Ok((socket, _)) = listener.accept().await {
                let (script, log) = (script.clone(), writer.clone());
                log.send_modify(|log| log.connections += 1);
                connections.spawn(async move {
                    // A client that hangs up is part of many scripts.
                    let _ = serve(socket, script, &log).await;
                    log.send_modify(|log| log.closed += 1);
                });
            }
        });
        Self { origin, log }
    }

    /// The requests that were not checks.
    pub(crate) fn calls(&self) -> Vec<Call> {
        self.log.borrow().requests.iter().filter(|call| !call.is_check()).cloned().collect()
    }

    pub(crate) fn connections(&self) -> usize {
        self.log.borrow().connections
    }

    pub(crate) async fn all_closed(&self) {
        let mut log = self.log.clone();
        let closed = log.wait_for(|log| log.closed == log.connections);
        tokio::time::timeout(Duration::from_secs(60), closed)
            .await
            .expect("a connection is still open")
            .unwrap();
    }
}

async fn serve(socket: TcpStream, script: Script, log: &watch::Sender<Log>) -> io::Result<()> {
    socket.set_nodelay(true)?;
    let mut socket = BufReader::new(socket);
    while let Some(call) = read_call(&mut socket).await? {
        let reply = script(&call);
        log.send_modify(|log| log.requests.push(call));
        let headers: String =
            reply.headers.iter().flat_map(|(name, value)| [name, ": ", value, "\r\n"]).collect();
        let mut out =
            format!("HTTP/1.1 {} X\r\n{headers}transfer-encoding: chunked\r\n\r\n", reply.status)
                .into_bytes();
        for action in reply.actions {
            if !matches!(action, Action::Send(_)) {
                socket.write_all(&std::mem::take(&mut out)).await?;
            }
            match action {
                Action::Send(bytes) => out.extend(chunked(&bytes)),
                Action::Flood(bytes) => loop {
                    socket.write_all(&chunked(&bytes)).await?;
                },
                Action::Wait(signal) => signal.notified().await,
                Action::Hang => return socket.read(&mut [0]).await.map(drop),
                Action::Cut => return Ok(()),
                Action::Retire => {
                    socket.write_all(&chunked(b"")).await?;
                    return read_call(&mut socket).await.map(drop);
                }
            }
        }
        socket.write_all(&[out, chunked(b"")].concat()).await?;
    }
    Ok(())
}

fn chunked(bytes: &[u8]) -> Vec<u8> {
    [format!("{:x}\r\n", bytes.len()).as_bytes(), bytes, b"\r\n"].concat()
}

async fn read_call(socket: &mut BufReader<TcpStream>) -> io::Result<Option<Call>> {
    let mut head = String::new();
    while !head.ends_with("\r\n\r\n") {
        if socket.read_line(&mut head).await? == 0 {
            return Ok(None);
        }
    }
    let headers: HashMap<_, _> = head.lines().filter_map(|line| line.split_once(": ")).collect();
    let mut body =
        vec![0; headers.get("content-length").map_or(0, |length| length.parse().unwrap())];
    socket.read_exact(&mut body).await?;
    Ok(Some(Call {
        path: head.split(' ').nth(1).unwrap().into(),
        authorization: headers.get("authorization").map(ToString::to_string),
        headers: headers
            .iter()
            .map(|(name, value)| (name.to_string(), value.to_string()))
            .collect(),
        body: serde_json::from_slice(&body).unwrap_or_default(),
        bytes: body,
    }))
}
