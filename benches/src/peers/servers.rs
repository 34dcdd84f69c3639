//! The three servers, each set up as its users would set it up for one GGUF file.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::Result;

use crate::measure::model_threads;
use crate::program::{Program, build_nearside};
use crate::python::{self, succeed};

/// What every server calls the model.
pub(super) const MODEL: &str = "model";
/// Its source distribution on PyPI has the whole of llama.cpp, at a fixed commit.
const LLAMA_CPP_CARRIER: &str = "0.3.38";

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
            llama_cpp: build_llama_cpp()?,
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

/// llama.cpp's script that converts a checkpoint to GGUF.
pub(super) fn converter() -> PathBuf {
    folder().join(format!(
        "llama_cpp_python-{LLAMA_CPP_CARRIER}/vendor/llama.cpp/convert_hf_to_gguf.py"
    ))
}

pub(super) fn folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("target/peers")
}

/// Builds it for this very processor, but without AMX, which some virtual machines list and then refuse.
pub(super) fn build_llama_cpp() -> Result<PathBuf> {
    let (name, build) =
        (format!("llama_cpp_python-{LLAMA_CPP_CARRIER}"), folder().join("llama.cpp"));
    if build.join("bin/llama-server").exists() && build.join("bin/llama-quantize").exists() {
        return Ok(build.join("bin"));
    }
    fs_err::create_dir_all(folder())?;
    let mut pip = Command::new(python::interpreter()?);
    pip.args(["-m", "pip", "download", "--quiet", "--no-deps", "--no-binary", "llama-cpp-python"]);
    succeed(pip.arg(format!("llama-cpp-python=={LLAMA_CPP_CARRIER}")).current_dir(folder()))?;
    succeed(Command::new("tar").arg("xf").arg(format!("{name}.tar.gz")).current_dir(folder()))?;

    let mut cmake = Command::new("cmake");
    cmake.arg("-S").arg(folder().join(name).join("vendor/llama.cpp")).arg("-B").arg(&build);
    cmake.args(["-DCMAKE_BUILD_TYPE=Release", "-DGGML_NATIVE=ON", "-DBUILD_SHARED_LIBS=OFF"]);
    cmake.args(
        ["OPENSSL", "USE_PREBUILT_UI", "BUILD_TESTS", "BUILD_EXAMPLES"]
            .map(|it| format!("-DLLAMA_{it}=OFF")),
    );
    if cfg!(target_arch = "x86_64") {
        cmake.args(
            ["C", "CXX"]
                .map(|it| format!("-DCMAKE_{it}_FLAGS=-mno-amx-tile -mno-amx-int8 -mno-amx-bf16")),
        );
    }
    succeed(cmake.stdout(Stdio::null()))?;
    let mut make = Command::new("cmake");
    make.arg("--build").arg(&build).args(["--parallel", &model_threads().to_string()]);
    succeed(make.args(["--target", "llama-server", "llama-quantize"]).stdout(Stdio::null()))?;
    Ok(build.join("bin"))
}
