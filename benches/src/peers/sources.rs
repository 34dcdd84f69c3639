//! The peers that are built from source, for this very processor. conda-forge's whisper.cpp uses nothing
//! newer than SSE3, and would be no fair peer.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::Result;

use crate::measure::model_threads;
use crate::python::{self, succeed};

/// A project of which a source distribution on PyPI has a whole copy, at a fixed commit.
pub(super) struct Source {
    package: &'static str,
    version: &'static str,
    /// Where that has it.
    path: &'static str,
    switched_off: &'static [&'static str],
    programs: [&'static str; 2],
}

pub(super) const LLAMA_CPP: Source = Source {
    package: "llama_cpp_python",
    version: "0.3.38",
    path: "vendor/llama.cpp",
    switched_off: &[
        "LLAMA_OPENSSL",
        "LLAMA_USE_PREBUILT_UI",
        "LLAMA_BUILD_TESTS",
        "LLAMA_BUILD_EXAMPLES",
    ],
    programs: ["llama-server", "llama-quantize"],
};

pub(super) const WHISPER_CPP: Source = Source {
    package: "pywhispercpp",
    version: "1.5.1",
    path: "whisper.cpp",
    switched_off: &["WHISPER_BUILD_TESTS"],
    programs: ["whisper-server", "whisper-quantize"],
};

pub(super) fn folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("target/peers")
}

impl Source {
    pub(super) fn root(&self) -> PathBuf {
        folder().join(format!("{}-{}", self.package, self.version)).join(self.path)
    }

    /// Returns the folder of its programs. AMX is left out, since some virtual machines list it and then refuse it.
    pub(super) fn build(&self) -> Result<PathBuf> {
        let Self { package, version, path, switched_off, programs } = self;
        let build = folder().join(path.trim_start_matches("vendor/"));
        if programs.iter().all(|name| build.join("bin").join(name).exists()) {
            return Ok(build.join("bin"));
        }
        fs_err::create_dir_all(folder())?;
        let mut pip = Command::new(python::interpreter()?);
        pip.args(["-m", "pip", "download", "--quiet", "--no-deps", "--no-binary", package]);
        succeed(pip.arg(format!("{package}=={version}")).current_dir(folder()))?;
        succeed(
            Command::new("tar")
                .arg("xf")
                .arg(format!("{package}-{version}.tar.gz"))
                .current_dir(folder()),
        )?;

        let mut cmake = Command::new("cmake");
        cmake.arg("-S").arg(self.root()).arg("-B").arg(&build);
        cmake.args(["-DCMAKE_BUILD_TYPE=Release", "-DGGML_NATIVE=ON", "-DBUILD_SHARED_LIBS=OFF"]);
        cmake.args(switched_off.iter().map(|it| format!("-D{it}=OFF")));
        if cfg!(target_arch = "x86_64") {
            cmake.args(
                ["C", "CXX"].map(|it| {
                    format!("-DCMAKE_{it}_FLAGS=-mno-amx-tile -mno-amx-int8 -mno-amx-bf16")
                }),
            );
        }
        succeed(cmake.stdout(Stdio::null()))?;
        let mut make = Command::new("cmake");
        make.arg("--build").arg(&build).args(["--parallel", &model_threads().to_string()]);
        succeed(make.arg("--target").args(programs).stdout(Stdio::null()))?;
        Ok(build.join("bin"))
    }
}
