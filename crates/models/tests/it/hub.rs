//! A hub that serves one repository, and can be told to misbehave.

use std::collections::{BTreeMap, VecDeque};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard};

use nearside_models::{Bundle, Source, Store};
use sha1::Sha1;
use sha2::{Digest, Sha256};
use tempfile::TempDir;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};

pub(crate) const REPO: &str = "owner/model";
pub(crate) const COMMIT: &str = "0123456789abcdef0123456789abcdef01234567";
pub(crate) const WEIGHTS: &str = "model.safetensors";
pub(crate) const SIZE: usize = 50_000;

pub(crate) fn weights() -> Vec<u8> {
    (0..SIZE).map(|index| (index % 251) as u8).collect()
}

pub(crate) fn pinned() -> Bundle {
    Bundle::new(Source::hub(REPO, COMMIT)).pinned(
        WEIGHTS,
        SIZE as u64,
        &hex::encode(Sha256::digest(weights())),
    )
}

pub(crate) fn on_main() -> Bundle {
    Bundle::new(Source::hub(REPO, "main"))
}

/// What goes wrong with one `GET`.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Fault {
    Status(u16),
    /// A status with these lines of headers.
    Says(u16, &'static str),
    /// Closes the connection after this many bytes.
    Cut(usize),
    /// Goes silent after this many bytes.
    Stall(usize),
    IgnoreRange,
    WrongRange,
    Flip,
    TooLong,
    RedirectToSelf,
}

#[derive(Debug, Clone)]
pub(crate) struct Request {
    pub(crate) method: String,
    pub(crate) path: String,
    pub(crate) offset: usize,
    pub(crate) authorization: Option<String>,
}

#[derive(Default)]
pub(crate) struct State {
    pub(crate) files: BTreeMap<String, Vec<u8>>,
    pub(crate) faults: VecDeque<Fault>,
    /// The same for `HEAD`: a status, with lines of headers.
    pub(crate) head_faults: VecDeque<(u16, &'static str)>,
    /// Whether `HEAD` gives 0 for a file's length.
    pub(crate) hides_length: bool,
    pub(crate) requests: Vec<Request>,
    /// As the real hub does: large files redirect to this server, and small ones to a path.
    pub(crate) storage: Option<String>,
}

pub(crate) struct Hub {
    pub(crate) url: String,
    pub(crate) cache: TempDir,
    state: Arc<Mutex<State>>,
}

impl Hub {
    pub(crate) async fn start(faults: &[Fault]) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let hub = Self { url, cache: TempDir::new().unwrap(), state: Arc::default() };
        hub.state().faults.extend(faults);
        hub.put(WEIGHTS, weights());
        let state = Arc::clone(&hub.state);
        tokio::spawn(async move {
            while let Ok((socket, _)) = listener.accept().await {
                tokio::spawn(serve(socket, Arc::clone(&state)));
            }
        });
        hub
    }

    pub(crate) fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    pub(crate) fn put(&self, name: &str, bytes: impl Into<Vec<u8>>) {
        self.state().files.insert(name.to_owned(), bytes.into());
    }

    pub(crate) fn store(&self) -> Store {
        Store::at(self.cache.path()).endpoint(&self.url)
    }

    /// Where every release must look for a file.
    pub(crate) fn cached(&self, name: &str) -> PathBuf {
        self.cache.path().join("v1/hub/owner--model").join(COMMIT).join(name)
    }

    /// The offset that each `GET` asked for.
    pub(crate) fn offsets(&self) -> Vec<usize> {
        self.state().requests.iter().filter(|it| it.method == "GET").map(|it| it.offset).collect()
    }
}

async fn serve(socket: TcpStream, state: Arc<Mutex<State>>) -> std::io::Result<()> {
    let mut lines = BufReader::new(socket).lines();
    let first = lines.next_line().await?.unwrap_or_default();
    let mut words = first.split(' ').map(str::to_owned);
    let (method, path) = (words.next().unwrap_or_default(), words.next().unwrap_or_default());
    let mut request = Request { method, path, offset: 0, authorization: None };
    while let Some(line) = lines.next_line().await?.filter(|line| !line.is_empty()) {
        match line.split_once(": ") {
            Some(("range", range)) => {
                request.offset = range["bytes=".len()..range.find('-').unwrap()].parse().unwrap()
            }
            Some(("authorization", value)) => request.authorization = Some(value.to_owned()),
            _ => {}
        }
    }
    let (reply, stall) = answer(&request, &mut state.lock().unwrap());
    lines.get_mut().write_all(&reply).await?;
    if stall {
        lines.next_line().await?;
    }
    Ok(())
}

fn answer(request: &Request, state: &mut State) -> (Vec<u8>, bool) {
    state.requests.push(request.clone());
    let head = |status: u16, length: usize, headers: &str| {
        format!(
            "HTTP/1.1 {status} X\r\nconnection: close\r\ncontent-length: {length}\r\n{headers}\r\n"
        )
        .into_bytes()
    };
    let prefixes = [
        format!("/{REPO}/resolve/main/"),
        format!("/{REPO}/resolve/{COMMIT}/"),
        format!("/{REPO}/resolve/refs%2Fpr%2F1/"),
        "/blob/".to_owned(),
    ];
    let name =
        prefixes.iter().find_map(|prefix| request.path.strip_prefix(prefix)).unwrap_or_default();
    let Some(mut body) = state.files.get(&name.replace("%20", " ")).cloned() else {
        return (head(404, 0, ""), false);
    };
    let large = name.ends_with(".safetensors");
    let git_id =
        Sha1::new_with_prefix(format!("blob {}\0", body.len())).chain_update(&body).finalize();
    let etag = if large { hex::encode(Sha256::digest(&body)) } else { hex::encode(git_id) };
    let mut headers = format!("x-repo-commit: {COMMIT}\r\n");
    if request.path.starts_with("/blob/") {
        headers = format!("etag: \"{}\"\r\n", "f".repeat(64));
    } else if let Some(storage) = &state.storage {
        let (origin, size) = if large {
            (&**storage, format!("x-linked-size: {}\r\n", body.len()))
        } else {
            ("", String::new())
        };
        headers +=
            &format!("x-linked-etag: \"{etag}\"\r\n{size}location: {origin}/blob/{name}\r\n");
        return (head(302, 0, &headers), false);
    } else {
        headers += &format!("etag: W/\"{etag}\"\r\n");
    }
    if request.method == "HEAD" {
        let (status, more) = state.head_faults.pop_front().unwrap_or((200, ""));
        return (
            head(status, if state.hides_length { 0 } else { body.len() }, &(headers + more)),
            false,
        );
    }
    let fault = state.faults.pop_front();
    let (mut offset, mut limit) = (request.offset, usize::MAX);
    match fault {
        Some(Fault::Status(status)) => return (head(status, 0, "retry-after: 0\r\n"), false),
        Some(Fault::Says(status, headers)) => return (head(status, 0, headers), false),
        Some(Fault::RedirectToSelf) => {
            return (head(302, 0, &format!("location: {}\r\n", request.path)), false);
        }
        Some(Fault::Cut(bytes) | Fault::Stall(bytes)) => limit = bytes,
        Some(Fault::IgnoreRange) => offset = 0,
        Some(Fault::WrongRange) => offset += 1,
        Some(Fault::Flip) => *body.last_mut().unwrap() ^= 1,
        Some(Fault::TooLong) => body.push(0),
        None => {}
    }
    if offset > 0 {
        headers += &format!("content-range: bytes {offset}-{}/{}\r\n", body.len() - 1, body.len());
    }
    let mut reply = head(if offset > 0 { 206 } else { 200 }, body.len() - offset, &headers);
    reply.extend(body[offset..].iter().take(limit));
    (reply, matches!(fault, Some(Fault::Stall(_))))
}
