//! The server on a socket of its own.

use std::net::SocketAddr;
use std::time::Duration;

use nearside_engine::Engine;
use nearside_engine::contracts::{ChatInput, ProviderType, Tool};
use nearside_engine::provider::ProviderError;
use nearside_engine::testing::{ScriptedProvider, Step};
use nearside_provider_openai::OpenAi;
use nearside_server::Server;
use serde_json::json;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio::sync::oneshot;
use tokio::task::{JoinHandle, yield_now};
use tokio::time::{Instant, pause};

use crate::support::*;

struct Running {
    address: SocketAddr,
    stop: oneshot::Sender<()>,
    task: JoinHandle<()>,
}

async fn start(providers: &[&ScriptedProvider]) -> Running {
    listen(Server::new(builder(providers).build().unwrap()), Duration::from_secs(30)).await
}

async fn listen(server: Server, grace: Duration) -> Running {
    let listener = server.bind("127.0.0.1:0".parse().unwrap()).await.unwrap().grace(grace);
    let ((stop, stopped), address) = (oneshot::channel(), listener.address());
    Running { address, stop, task: tokio::spawn(listener.serve(async { drop(stopped.await) })) }
}

impl Running {
    async fn send(&self, text: &str) -> TcpStream {
        let mut stream = TcpStream::connect(self.address).await.unwrap();
        stream.write_all(text.as_bytes()).await.unwrap();
        stream
    }

    async fn ask(&self, stream: bool) -> TcpStream {
        self.send(&post(&body(CHAT, json!({"stream": stream})).to_string())).await
    }
}

fn post(body: &str) -> String {
    format!(
        "POST {CHAT} HTTP/1.1\r\nhost: localhost\r\nconnection: close\r\ncontent-length: {}\r\n\r\n{body}",
        body.len()
    )
}

/// All that comes until the connection ends, in whichever way.
async fn rest(mut stream: TcpStream) -> String {
    let mut bytes = Vec::new();
    let _ = stream.read_to_end(&mut bytes).await;
    String::from_utf8(bytes).unwrap()
}

async fn until(is_so: impl Fn() -> bool) {
    while !is_so() {
        yield_now().await;
    }
}

#[tokio::test]
async fn a_client_that_hangs_up_stops_its_provider() {
    for (stream, script) in [
        (false, vec![Step::Hang]),
        (true, vec![Step::Hang]),
        (true, vec![Step::text("A"), Step::Hang]),
    ] {
        let provider = device().plays(script);
        let server = start(&[&provider]).await;
        let client = server.ask(stream).await;
        until(|| provider.running() == 1).await;
        drop(client);
        until(|| provider.running() == 0).await;
    }
}

#[tokio::test]
async fn a_shutdown_finishes_what_runs_within_the_grace() {
    let provider = device()
        .plays([Step::Wait(Duration::from_secs(20)), Step::text("Late")])
        .plays([Step::text("A"), Step::Hang]);
    let server = start(&[&provider]).await;
    let slow = server.ask(false).await;
    until(|| provider.running() == 1).await;
    let (endless, idle) = (server.ask(true).await, server.send("").await);
    until(|| provider.running() == 2).await;

    server.stop.send(()).unwrap();
    assert_eq!(rest(idle).await, "");
    assert!(TcpStream::connect(server.address).await.is_err());
    pause();
    let stopped = Instant::now();
    server.task.await.unwrap();
    assert!((29.9..31.1).contains(&stopped.elapsed().as_secs_f64()));
    assert!(rest(slow).await.contains("Late"));
    assert!(rest(endless).await.contains(r#""content":"A""#));
}

#[tokio::test]
async fn what_outlasts_the_grace_ends_with_an_error_that_is_not_the_clients() {
    let provider = device().plays([Step::text("A"), Step::Hang]);
    let (sender, log) = std::sync::mpsc::channel();
    let server = Server::new(builder(&[&provider]).build().unwrap());
    let server =
        listen(server.log(move |entry| sender.send(entry.error).unwrap()), Duration::ZERO).await;
    let mut clients = Vec::new();
    for (route, stream, ending) in [
        (CHAT, false, "HTTP/1.1 503"),
        (CHAT, true, r#"data: {"error":"#),
        (RESPONSES, true, "event: response.failed"),
        ("/nearside/v1/stream", true, r#""outcome":"error""#),
    ] {
        let request = post(&body(route, json!({"stream": stream})).to_string());
        let mut client = server.send(&request.replace(CHAT, route)).await;
        until(|| provider.running() > clients.len()).await;
        if stream {
            client.read_u8().await.unwrap();
        }
        clients.push((client, ending));
    }
    server.stop.send(()).unwrap();
    server.task.await.unwrap();
    for (client, ending) in clients {
        let reply = rest(client).await;
        assert!(reply.contains(ending) && reply.contains("the server is shutting down"), "{reply}");
    }
    assert_eq!(Vec::from_iter(log.try_iter()), [Some("shutting_down"); 4]);
}

/// The connectivity service stands in for slow work in a handler, on the runtime's only worker.
#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn work_on_a_large_request_does_not_hold_up_others() {
    let gate = std::sync::Arc::new(std::sync::Barrier::new(2));
    let (inside, first) = (std::sync::Arc::clone(&gate), std::sync::Once::new());
    let engine = builder(&[&device()]).connectivity(move || {
        first.call_once(|| _ = [inside.wait(), inside.wait()]);
        true
    });
    let server = listen(Server::new(engine.build().unwrap()), Duration::ZERO).await;
    let request =
        post(&" ".repeat(100_000)).replace(&format!("POST {CHAT}"), "GET /nearside/v1/providers");
    let large = server.send(&request).await;
    gate.wait();
    assert!(rest(server.send("GET /health HTTP/1.0\r\n\r\n").await).await.contains("200 OK"));
    gate.wait();
    assert!(rest(large).await.contains("200 OK"));
}

#[tokio::test]
async fn a_client_that_stalls_loses_its_connection() {
    let provider = device().plays(std::iter::repeat_n(Step::text("x".repeat(1 << 16)), 2000));
    let server = start(&[&provider]).await;
    let (silent, slow, deaf) = (
        server.send("").await,
        server.send("GET /health HTTP/1.1\r\nho").await,
        server.ask(true).await,
    );
    until(|| provider.running() == 1).await;
    pause();
    assert_eq!([rest(silent).await, rest(slow).await], ["", ""]);
    while provider.running() > 0 {
        tokio::time::sleep(Duration::from_secs(10)).await;
    }
    assert!(!rest(deaf).await.contains("[DONE]"));
}

#[tokio::test]
async fn a_refusal_reaches_a_client_that_sends_everything_first() {
    let server = start(&[&device()]).await;
    let reply = rest(server.send(&post(&" ".repeat(20 << 20))).await).await;
    assert!(reply.starts_with("HTTP/1.1 413"), "{reply}");
    let reply = rest(server.send("GET /chat/completions HTTP/1.0\r\n\r\n").await).await;
    assert!(reply.contains("has to end in `/v1`"), "{reply}");
}

#[tokio::test]
async fn connections_past_the_limit_are_told_so() {
    rlimit::increase_nofile_limit(4096).unwrap();
    let server = start(&[&device().says("Hi")]).await;
    let mut idle = Vec::new();
    for _ in 0..1024 {
        idle.push(server.send("").await);
    }
    let reply = rest(server.ask(false).await).await;
    assert!(reply.starts_with("HTTP/1.1 503") && reply.contains("1024 connections"), "{reply}");
    idle.clear();
    while !rest(server.ask(false).await).await.starts_with("HTTP/1.1 200") {}
}

#[tokio::test]
async fn another_nearside_hands_work_over_and_its_placement_holds() {
    let remote =
        device().plays(two_calls()).plays([Step::Fail(ProviderError::unavailable("down"))]);
    let cloud = cloud().says("From the cloud");
    let server = start(&[&remote, &cloud]).await;
    let client = |placement| {
        let provider = OpenAi::builder("far", format!("http://{}/v1", server.address), "auto")
            .placement(placement);
        Engine::builder().provider(provider.build().unwrap()).build().unwrap()
    };

    let chat = ChatInput::prompt("Weather?").with_tools(vec![Tool::new("weather")]);
    let result = client(ProviderType::Edge).run(chat).await.unwrap();
    assert_eq!((result.text(), result.tool_calls().len()), (Some("Checking."), 2));
    for placement in [ProviderType::Edge, ProviderType::Local] {
        assert!(client(placement).generate_text("Hi").await.is_err());
    }
    assert!(cloud.calls().is_empty());
    assert_eq!(client(ProviderType::Cloud).generate_text("Hi").await.unwrap(), "From the cloud");
}
