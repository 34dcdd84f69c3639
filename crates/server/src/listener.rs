//! Accepting connections, within limits, until it is time to stop.

use std::io;
use std::net::SocketAddr;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::server::graceful::GracefulShutdown;
use hyper_util::service::TowerToHyperService;
use tokio::io::AsyncWriteExt;
use tokio::net::{TcpListener, TcpSocket, TcpStream};
use tokio::sync::Semaphore;
use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};
use tokio_io_timeout::TimeoutWriter;
use tokio_util::sync::CancellationToken;

use crate::error::ApiError;
use crate::limits::{CONNECTIONS, FINAL_WRITE_WAIT, HEAD_BYTES, HEAD_WAIT, LINGER, WRITE_WAIT};

/// How many connections past the limit are told so at a time. Any more are just closed.
const REFUSALS: usize = 128;
/// The pause after a failed `accept`, which is mostly for lack of file descriptors.
const ACCEPT_PAUSE: Duration = Duration::from_millis(50);

/// A [`Server`](crate::Server) that has its address. Clients can connect from now on.
#[derive(Debug)]
#[must_use = "nothing is answered until `serve` is awaited"]
pub struct Listener {
    socket: TcpListener,
    address: SocketAddr,
    router: Router,
    grace: Duration,
    /// Makes the running requests end with an error.
    end_requests: CancellationToken,
}

/// Why a server can't listen.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum BindError {
    /// Other machines could reach the address, and the server has no key.
    #[error("{0} is not a loopback address, so the server needs an API key")]
    NeedsKey(SocketAddr),
    /// The system refused the address.
    #[error("cannot listen on {0}: {1}")]
    Io(SocketAddr, #[source] io::Error),
}

impl Listener {
    pub(crate) async fn bind(
        address: SocketAddr,
        router: Router,
        end_requests: CancellationToken,
    ) -> Result<Self, BindError> {
        let listen = || {
            let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
            // On Windows this would let another program take the port over.
            socket.set_reuseaddr(cfg!(unix))?;
            socket.bind(address)?;
            Ok((socket.local_addr()?, socket.listen(CONNECTIONS as u32)?))
        };
        let (address, socket) = listen().map_err(|error| BindError::Io(address, error))?;
        Ok(Self { socket, address, router, grace: Duration::from_secs(30), end_requests })
    }

    /// Where it listens, with the real port if 0 was asked for.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// Sets how long running requests get to finish at the end. The default is 30 seconds.
    pub fn grace(self, grace: Duration) -> Self {
        Self { grace, ..self }
    }

    /// Serves until `shutdown` is ready. Then it takes no more requests, waits for those that are
    /// running, and ends any that outlast the [`grace`](Self::grace) with an error.
    pub async fn serve(self, shutdown: impl Future<Output = ()> + Send) {
        let mut shutdown = pin!(shutdown);
        let Self { socket, router, grace, end_requests, .. } = self;
        let mut http = http1::Builder::new();
        http.timer(TokioTimer::new()).header_read_timeout(HEAD_WAIT).max_buf_size(HEAD_BYTES);
        let (slots, refusals) =
            (Arc::new(Semaphore::new(CONNECTIONS)), Arc::new(Semaphore::new(REFUSALS)));
        let (graceful, mut tasks) = (GracefulShutdown::new(), JoinSet::new());
        loop {
            let accepted = tokio::select! {
                biased;
                () = &mut shutdown => break,
                Some(_) = tasks.join_next() => continue,
                accepted = socket.accept() => accepted,
            };
            let Ok((stream, _)) = accepted else {
                sleep(ACCEPT_PAUSE).await;
                continue;
            };
            if let Ok(slot) = Arc::clone(&slots).try_acquire_owned() {
                let _ = stream.set_nodelay(true);
                let mut stream = TimeoutWriter::new(stream);
                stream.set_timeout(Some(WRITE_WAIT));
                let service = TowerToHyperService::new(router.clone());
                let connection = http.serve_connection(TokioIo::new(Box::pin(stream)), service);
                let connection = graceful.watch(connection);
                tasks.spawn(async move { drop((connection.await, slot)) });
            } else if let Ok(slot) = Arc::clone(&refusals).try_acquire_owned() {
                tasks.spawn(async move { drop((timeout(LINGER, refuse(stream)).await, slot)) });
            }
        }
        drop(socket);
        let mut closed = pin!(graceful.shutdown());
        if timeout(grace, &mut closed).await.is_err() {
            end_requests.cancel();
            let _ = timeout(FINAL_WRITE_WAIT, closed).await;
        }
        tasks.shutdown().await;
    }
}

/// Answers before the request is read, so that a slow sender holds on to nothing.
async fn refuse(mut stream: TcpStream) -> io::Result<u64> {
    let body = ApiError::busy(format!("the server has its limit of {CONNECTIONS} connections"))
        .openai_body();
    let head = format!(
        "HTTP/1.1 503 Service Unavailable\r\nconnection: close\r\nretry-after: 1\r\n\
         content-type: application/json\r\ncontent-length: {}\r\n\r\n",
        body.len()
    );
    stream.write_all((head + &body).as_bytes()).await?;
    stream.shutdown().await?;
    tokio::io::copy(&mut stream, &mut tokio::io::sink()).await
}
