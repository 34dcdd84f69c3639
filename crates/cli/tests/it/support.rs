//! A private folder to run the command in, and a server for it to talk to.

use std::fmt;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc;

use serde_json::{Value, json};
use tempfile::TempDir;

pub(crate) const NEARSIDE: &str = env!("CARGO_BIN_EXE_nearside");
pub(crate) const REQUEST: &str = r#"{"schemaVersion": "1.0", "requestId": "r1", "task": {"kind": "text_to_text"}, "prompt": "Hi"}"#;

pub(crate) struct Home(TempDir);

impl Home {
    pub(crate) fn new(config: &str) -> Self {
        let home = Self(tempfile::tempdir().unwrap());
        home.write("config.toml", config);
        home
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub(crate) fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), content).unwrap();
    }

    pub(crate) fn program(&self, program: &str, args: &[&str]) -> Command {
        let mut command = Command::new(program);
        command.args(args).current_dir(self.0.path()).env("NEARSIDE_CONFIG", "config.toml");
        command
            .env("XDG_CONFIG_HOME", self.path("user"))
            .env("XDG_CONFIG_DIRS", self.path("machine"))
            .env("LC_ALL", "C")
            .env("COLUMNS", "100")
            .env_remove("LANGUAGE")
            .env_remove("LANG")
            .env_remove("CLICOLOR_FORCE");
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    pub(crate) fn command(&self, args: &[&str]) -> Command {
        self.program(NEARSIDE, args)
    }

    pub(crate) fn run(&self, args: &[&str], input: impl AsRef<[u8]>) -> Ran {
        run(&mut self.command(args), input)
    }
}

pub(crate) fn run(command: &mut Command, input: impl AsRef<[u8]>) -> Ran {
    command.stdin(if input.as_ref().is_empty() { Stdio::null() } else { Stdio::piped() });
    let mut child = command.spawn().expect("the program is not installed");
    // The command may end without reading.
    let _ = child.stdin.take().map(|mut stdin| stdin.write_all(input.as_ref()));
    finish(child)
}

pub(crate) fn finish(child: Child) -> Ran {
    let output = child.wait_with_output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Ran {
        status: output.status.code().unwrap(),
        stdout: text(output.stdout),
        stderr: text(output.stderr),
    }
}

pub(crate) struct Ran {
    pub(crate) status: i32,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

impl Ran {
    #[track_caller]
    pub(crate) fn expect(self, status: i32) -> Self {
        assert_eq!(self.status, status, "{self}");
        self
    }

    /// Standard output, as one document a line.
    pub(crate) fn documents(&self) -> Vec<Value> {
        self.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }
}

impl fmt::Display for Ran {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "status {}\n--- stdout\n{}--- stderr\n{}", self.status, self.stdout, self.stderr)
    }
}

/// Answers one request at a time.
pub(crate) struct Server {
    pub(crate) url: String,
    /// The head and the body of each request.
    pub(crate) requests: mpsc::Receiver<(String, Value)>,
}

impl Server {
    pub(crate) fn says(text: &str) -> Self {
        Self::start("200 OK", chunk(text) + "data: [DONE]\n\n", false)
    }

    /// Sends a chunk for each delta, and then the finish reason.
    pub(crate) fn sends(deltas: &[Value], finish_reason: &str) -> Self {
        let choices = deltas.iter().map(|delta| json!({"delta": delta}));
        let choices = choices.chain([json!({"delta": {}, "finish_reason": finish_reason})]);
        let chunks = choices.map(|choice| format!("data: {}\n\n", json!({"choices": [choice]})));
        Self::start("200 OK", chunks.collect::<String>() + "data: [DONE]\n\n", false)
    }

    /// Sends the text, and then nothing until the client hangs up.
    pub(crate) fn stalls_after(text: &str) -> Self {
        Self::start("200 OK", chunk(text), true)
    }

    /// Answers with what follows `=>` in the last message. With nothing there, it never answers.
    pub(crate) fn repeats() -> Self {
        Self::start_with("200 OK", |request| {
            let message = &request["messages"].as_array().unwrap().last().unwrap()["content"];
            let answer = message.as_str().unwrap().split_once("=>").map(|(_, answer)| answer);
            answer.map_or((String::new(), true), |it| (chunk(it) + "data: [DONE]\n\n", false))
        })
    }

    pub(crate) fn fails() -> Self {
        Self::start(
            "503 Service Unavailable",
            r#"{"error": {"message": "busy"}}"#.to_owned(),
            false,
        )
    }

    /// Its section of a configuration.
    pub(crate) fn provider(&self, id: &str) -> String {
        format!("[providers.{id}]\nkind = \"openai\"\nbase_url = \"{}\"\nmodel = \"m\"\n", self.url)
    }

    fn start(status: &'static str, body: String, stalls: bool) -> Self {
        Self::start_with(status, move |_| (body.clone(), stalls))
    }

    fn start_with(
        status: &'static str,
        reply: impl Fn(&Value) -> (String, bool) + Send + 'static,
    ) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let (sender, requests) = mpsc::channel();
        std::thread::spawn(move || {
            for mut connection in listener.incoming().flatten() {
                let request = read_request(&connection);
                let (body, stalls) = reply(&request.1);
                let _ = sender.send(request);
                let head = "Content-Type: text/event-stream\r\nConnection: close";
                let _ = write!(connection, "HTTP/1.1 {status}\r\n{head}\r\n\r\n{body}");
                if stalls {
                    let _ = connection.read(&mut [0]);
                }
            }
        });
        Self { url, requests }
    }
}

fn chunk(text: &str) -> String {
    format!("data: {}\n\n", json!({"choices": [{"delta": {"content": text}}]}))
}

fn read_request(connection: &TcpStream) -> (String, Value) {
    let mut reader = BufReader::new(connection);
    let lines = reader.by_ref().lines().map(Result::unwrap).take_while(|line| !line.is_empty());
    let head = lines.collect::<Vec<_>>().join("\n");
    let length = head.lines().find_map(|line| line.strip_prefix("content-length: "));
    let body = reader.take(length.map_or(0, |length| length.parse().unwrap()));
    (head, serde_json::from_reader(body).unwrap_or_default())
}
