//! The three servers, each set up as its users would set it up for one GGUF file.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::Result;

use super::sources::{LLAMA_CPP, folder};
use crate::measure::model_threads;
use crate::program::{Program, build_nearside};
use crate::python::succeed;

/// What every server calls the model.
pub(super) const MODEL: &str = "model";

#[derive(Clone, Copy)]
pub(super) enum Contestant {
    Nearside,
    LlamaCpp,
    Ollama,
}

/// How many requests a server is to take at once, and how many tokens each.
#[derive(Clone, Copy)]
pub(super) struct Slots {
    pub(super) count: usize,
    pub(super) tokens: usize,
}

pub(super) struct Servers {
    nearside: PathBuf,
    /// The folder of llama.cpp's programs.
    llama_cpp: PathBuf,
    ollama_models: tempfile::TempDir,
}

impl Servers {
    pub(super) fn build() -> Result<Self> {
        Ok(Self {
            nearside: build_nearside()?,
            llama_cpp: LLAMA_CPP.build()?,
            ollama_models: tempfile::tempdir()?,
        })
    }

    /// A file that has the same model as Q4_K_M, the type that is most downloaded.
    pub(super) fn quantize(&self, q8: &Path, name: &str) -> Result<PathBuf> {
        let (target, draft) =
            (folder().join(format!("{name}-q4_k_m.gguf")), folder().join("draft.gguf"));
        if !target.exists() {
            let mut command = Command::new(self.llama_cpp.join("llama-quantize"));
            command.arg("--allow-requantize").args([q8, &draft]).arg("Q4_K_M");
            succeed(command.stdout(Stdio::null()).stderr(Stdio::null()))?;
            fs_err::rename(draft, &target)?;
        }
        Ok(target)
    }

    /// Gives Ollama its copy of the file.
    pub(super) async fn import(&self, gguf: &Path, template: &str) -> Result<()> {
        let server = self.start(Contestant::Ollama, gguf, Slots { count: 1, tokens: 512 }).await?;
        let (home, threads) = (self.ollama_models.path(), model_threads());
        fs_err::write(
            home.join("Modelfile"),
            format!(
                "FROM {}\nPARAMETER num_thread {threads}\nTEMPLATE \"\"\"{template}\"\"\"\n",
                gguf.display()
            ),
        )?;
        succeed(
            self.ollama(server.port)
                .args(["create", MODEL])
                .current_dir(home)
                .stderr(Stdio::null()),
        )
    }

    pub(super) async fn start(
        &self,
        contestant: Contestant,
        gguf: &Path,
        slots: Slots,
    ) -> Result<Program> {
        let Slots { count, tokens } = slots;
        match contestant {
            Contestant::Nearside => {
                let config = format!(
                    "[providers.{MODEL}]\nkind = 'local-text'\npath = '{}'\n",
                    gguf.display()
                );
                Program::nearside(&self.nearside, &config).await
            }
            Contestant::LlamaCpp => {
                Program::start("/health", |port, _| {
                    let mut command = Command::new(self.llama_cpp.join("llama-server"));
                    command.arg("--model").arg(gguf).args(["--host", "127.0.0.1"]);
                    let numbers = [
                        ("--port", port.into()),
                        ("--threads", model_threads()),
                        ("--parallel", count),
                        ("--ctx-size", count * tokens),
                    ];
                    for (flag, number) in numbers {
                        command.args([flag, &number.to_string()]);
                    }
                    Ok(command)
                })
                .await
            }
            Contestant::Ollama => {
                Program::start("/api/version", |port, _| {
                    let mut command = self.ollama(port);
                    command
                        .arg("serve")
                        .env("OLLAMA_KEEP_ALIVE", "-1")
                        .env("OLLAMA_NUM_PARALLEL", count.to_string());
                    command.env("OLLAMA_CONTEXT_LENGTH", tokens.to_string());
                    Ok(command)
                })
                .await
            }
        }
    }

    fn ollama(&self, port: u16) -> Command {
        let (mut command, home) = (Command::new("ollama"), self.ollama_models.path());
        command.env("HOME", home).env("OLLAMA_MODELS", home.join("models"));
        command.env("OLLAMA_HOST", format!("127.0.0.1:{port}")).env("OLLAMA_NO_CLOUD", "1");
        command
    }
}
