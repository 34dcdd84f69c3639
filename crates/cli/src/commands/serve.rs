//! `nearside serve`.

use std::io::{IsTerminal, Write};
use std::net::{SocketAddr, ToSocketAddrs};
use std::path::PathBuf;
use std::sync::mpsc;
use std::thread::JoinHandle;
use std::time::Duration;

use nearside::Config;
use nearside::contracts::{CloudPolicy, Constraints, NonEmptyString, Privacy};
use nearside::host::Secret;
use nearside::server::{BindError, LogEntry, Origin, Server};

use crate::failure::{CANCELLED, Failure, Outcome};
use crate::flags::{self, Global, one_of};
use crate::{output, session};

/// A file for each connection and for the one that it may cause to a provider, with room to spare.
const OPEN_FILES: u64 = 4096;
/// How many lines the log may be behind. More are dropped: a stuck reader must not stop the server.
const LOG_BACKLOG: usize = 4096;
/// How long the end waits for the engine and for the log.
const EXIT_WAIT: Duration = Duration::from_secs(2);

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Where to listen; port 0 takes a free one
    #[arg(long, value_name = "ADDRESS", default_value = "127.0.0.1:11435", value_parser = address)]
    listen: SocketAddr,
    /// Where data may go, whatever a request says; it only tightens the configuration
    #[arg(long, value_name = "LEVEL", value_parser = one_of(Privacy::ALL, Privacy::as_str))]
    privacy: Option<Privacy>,
    /// Whether the cloud may, or must, do the work, whatever a request says
    #[arg(long, value_name = "POLICY", value_parser = one_of(CloudPolicy::ALL, CloudPolicy::as_str))]
    cloud: Option<CloudPolicy>,
    /// Let clients ask for the model NAME, which may end in `*`, and get a profile, a provider or `auto`
    #[arg(long, value_name = "NAME=PROFILE", value_parser = alias)]
    alias: Vec<(String, String)>,
    /// Record each transfer off the device in this file, for `nearside audit` [default: as configured]
    #[arg(long, value_name = "FILE")]
    transfer_log: Option<PathBuf>,
    /// Demand the key in this environment variable; needed on any address but loopback
    #[arg(long, value_name = "NAME")]
    api_key_env: Option<String>,
    /// Let the web pages of this origin call the server
    #[arg(long, value_name = "ORIGIN")]
    allow_origin: Vec<Origin>,
    /// Accept this name in the Host header, as a reverse proxy may send it
    #[arg(long, value_name = "NAME", value_parser = host_name)]
    allow_host: Vec<String>,
    /// Let requests name this auth context of the configuration
    #[arg(long, value_name = "NAME")]
    allow_auth_context: Vec<String>,
    /// Let requests write files to this destination of the configuration
    #[arg(long, value_name = "NAME")]
    allow_destination: Vec<String>,
    /// Let requests play speech on this machine's speaker
    #[arg(long)]
    allow_playback: bool,
    /// The language of speech whose voice and text imply none [default: the system's, else en-US]
    #[arg(long, value_name = "TAG", value_parser = flags::locale)]
    locale: Option<NonEmptyString>,
    /// How many requests may wait for a local model, unless its configuration says
    #[arg(long, value_name = "REQUESTS", default_value_t = 16)]
    max_queue: usize,
    /// Unload a model that has been idle for this long; 0 keeps it
    #[arg(long, value_name = "SECONDS", default_value_t = 300)]
    unload_after: u32,
    /// How long running requests get to finish after SIGTERM or Ctrl-C
    #[arg(long, value_name = "SECONDS", default_value_t = 30)]
    grace: u32,
}

pub(crate) fn run(global: &Global, args: Args) -> Outcome {
    let mut floor = Constraints::new();
    (floor.privacy, floor.cloud) = (args.privacy, args.cloud);
    let mut config = session::config(global)?.constrain(floor).max_queue(args.max_queue);
    if args.unload_after > 0 {
        config = config.unload_after(Duration::from_secs(args.unload_after.into()));
    }
    config = args.transfer_log.into_iter().fold(config, Config::transfer_log);
    let engine = config.build().map_err(Failure::usage)?;
    check_names("auth context", &args.allow_auth_context, &config.auth_contexts())?;
    check_names("destination", &args.allow_destination, &config.destinations())?;
    if let Some(file) = config.transfer_file() {
        file.create()
            .map_err(|error| Failure::usage(format!("the record of transfers: {error}")))?;
    }
    session::describe(&config)?;

    let (log, log_writer) = log()?;
    let mut server = Server::new(engine.clone())
        .locale(args.locale.unwrap_or_else(flags::system_locale))
        .allow_playback(args.allow_playback)
        .log(log);
    server = args.allow_origin.into_iter().fold(server, Server::allow_origin);
    server = args.allow_host.into_iter().fold(server, Server::allow_host);
    server = args.allow_auth_context.into_iter().fold(server, Server::allow_auth_context);
    server = args.allow_destination.into_iter().fold(server, Server::allow_destination);
    let flags = args.alias.iter().map(|(name, target)| (name.as_str(), target.as_str()));
    for (name, target) in config.aliases().chain(flags) {
        server = server.alias(name, target).map_err(Failure::usage)?;
    }
    if let Some(name) = &args.api_key_env {
        server = server.api_key(&key(name)?);
    }
    // With fewer, the server takes fewer connections.
    let _ = rlimit::increase_nofile_limit(OPEN_FILES);

    let runtime = tokio::runtime::Runtime::new().map_err(Failure::failed)?;
    let outcome = runtime.block_on(async {
        let signals = Signals::new().map_err(Failure::failed)?;
        let listener = server.bind(args.listen).await.map_err(refusal)?;
        announce(listener.address());
        listener.grace(Duration::from_secs(args.grace.into())).serve(stop(signals)).await;
        let flushed = tokio::task::spawn_blocking(|| log_writer.join());
        let _ =
            tokio::time::timeout(EXIT_WAIT, async { tokio::join!(engine.close(), flushed) }).await;
        Ok(())
    });
    runtime.shutdown_background();
    outcome
}

fn check_names(what: &str, given: &[String], known: &[&str]) -> Outcome {
    let Some(name) = given.iter().find(|name| !known.contains(&name.as_str())) else {
        return Ok(());
    };
    let known = if known.is_empty() { "none".to_owned() } else { known.join(", ") };
    Err(Failure::usage(format!("the configuration has no {what} `{name}`; it has {known}")))
}

fn address(text: &str) -> Result<SocketAddr, &'static str> {
    let addresses = text.to_socket_addrs().ok();
    // Of `localhost`'s two, clients that try only one try this.
    let first = addresses.and_then(|all| all.min_by_key(SocketAddr::is_ipv6));
    first.ok_or("expected a host and a port, such as 127.0.0.1:11435")
}

fn alias(text: &str) -> Result<(String, String), &'static str> {
    let (name, target) =
        text.split_once('=').ok_or("expected NAME=PROFILE, such as gpt-4o=auto")?;
    Ok((name.trim().to_owned(), target.trim().to_owned()))
}

fn host_name(text: &str) -> Result<String, &'static str> {
    let is_name = !text.is_empty() && !text.contains([':', '/', '*', ' ']);
    is_name.then(|| text.to_owned()).ok_or("expected one name, with no scheme or port")
}

/// No message repeats `name`, since it may be the key itself.
fn key(name: &str) -> Outcome<Secret> {
    let key = std::env::var(name).ok().filter(|key| !key.trim().is_empty());
    key.map(Secret::new).ok_or_else(|| {
        Failure::usage("the environment variable that `--api-key-env` names is empty or not set")
            .hint("give it the variable's name, and not the key")
    })
}

fn refusal(error: BindError) -> Failure {
    if let BindError::NeedsKey(_) = error {
        Failure::usage(error)
            .hint("put one in an environment variable, and name that with `--api-key-env`")
    } else {
        Failure::failed(error).hint("`--listen` takes another address")
    }
}

/// Tells a person on standard error, and a program that started the server on standard output.
fn announce(address: SocketAddr) {
    output::status(format_args!("Listening on http://{address}"));
    if !std::io::stdout().is_terminal() {
        let _ = output::line(format_args!("http://{address}"));
    }
}

/// What takes the server's entries, and the thread that writes them until that is dropped.
fn log() -> Outcome<(impl Fn(&LogEntry) + Send + Sync, JoinHandle<()>)> {
    let (sender, lines) = mpsc::sync_channel::<String>(LOG_BACKLOG);
    let write = move || {
        for line in &lines {
            let batch: String =
                std::iter::once(line).chain(lines.try_iter().take(LOG_BACKLOG)).collect();
            let _ = std::io::stderr().write_all(batch.as_bytes());
            // Under load this gathers many lines into one write, and spares each request a wake-up.
            std::thread::sleep(Duration::from_millis(5));
        }
    };
    let writer = std::thread::Builder::new().spawn(write).map_err(Failure::failed)?;
    let log = move |entry: &LogEntry| {
        let _ = sender.try_send(format!("{:.3} {entry}\n", jiff::Timestamp::now()));
    };
    Ok((log, writer))
}

/// Returns at the first signal. A second one ends the process, whatever it is stuck in.
async fn stop(mut signals: Signals) {
    signals.next().await;
    tokio::spawn(async move {
        signals.next().await;
        std::process::exit(CANCELLED.into());
    });
}

/// Ctrl-C, and the system's request to end. They are caught from the moment that this is made.
#[cfg(unix)]
struct Signals(tokio::signal::unix::Signal, tokio::signal::unix::Signal);
#[cfg(windows)]
struct Signals(tokio::signal::windows::CtrlC, tokio::signal::windows::CtrlBreak);

impl Signals {
    #[cfg(unix)]
    fn new() -> std::io::Result<Self> {
        use tokio::signal::unix::{SignalKind, signal};
        Ok(Self(signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?))
    }

    #[cfg(windows)]
    fn new() -> std::io::Result<Self> {
        Ok(Self(tokio::signal::windows::ctrl_c()?, tokio::signal::windows::ctrl_break()?))
    }

    async fn next(&mut self) {
        tokio::select! {
            _ = self.0.recv() => {}
            _ = self.1.recv() => {}
        }
    }
}
