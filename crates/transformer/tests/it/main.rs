//! Each family against `transformers`, and its GGUF files against llama.cpp.
//!
//! Three comparisons close a triangle. Our logits are those of `transformers`. So are llama.cpp's,
//! on the file that we write, which shows that we lay a file out as the published ones are. And we
//! get them again from that file after `llama-quantize` has rounded it.
#![cfg(test)]

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use std::{env, fs};

use nearside_transformer::{
    Checkpoint, Description, Gguf, KvCache, Quantization, Read, Token, Transformer,
};
use serde::Deserialize;

const FIRST_SLICE: usize = 21;
/// What comes of keeping keys and values as `f16`, where nothing else is rounded.
const CACHE_ROUNDING: f32 = 2e-3;

#[derive(Deserialize)]
struct Expected {
    text: String,
    tokens: Vec<Token>,
    /// After each token.
    logits: Vec<Vec<f32>>,
}

struct Case {
    name: String,
    folder: PathBuf,
    checkpoint: Checkpoint,
    expected: Expected,
    /// Its conversion without rounding.
    exact: PathBuf,
}

static CASES: LazyLock<Vec<Case>> = LazyLock::new(|| {
    let root = Path::new(env!("CARGO_TARGET_TMPDIR")).join("families");
    fs::remove_dir_all(&root).ok();
    let python = env::var_os("TRANSFORMERS_PYTHON").unwrap_or("python3".into());
    run(Command::new(python)
        .arg(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/families.py"))
        .arg(&root));
    let cases = fs::read_dir(root).unwrap().map(|entry| {
        let folder = entry.unwrap().path();
        let checkpoint = Checkpoint::read(&folder).unwrap();
        Case {
            name: folder.file_name().unwrap().to_str().unwrap().to_owned(),
            expected: serde_json::from_slice(&fs::read(folder.join("expected.json")).unwrap())
                .unwrap(),
            exact: convert(&checkpoint, &folder, Quantization::F32),
            checkpoint,
            folder,
        }
    });
    let cases: Vec<_> = cases.collect();
    assert_eq!(cases.len(), 16);
    cases
});

fn run(command: &mut Command) {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
}

fn convert(checkpoint: &Checkpoint, folder: &Path, quantization: Quantization) -> PathBuf {
    let target = folder.join(format!("{quantization}.gguf"));
    checkpoint
        .convert(&[folder.join("model.safetensors")], quantization, &target, &|| false)
        .unwrap();
    target
}

/// The length of the difference, as a share of the length of what was expected.
fn distance(actual: &[f32], expected: &[f32]) -> f32 {
    assert_eq!(actual.len(), expected.len());
    let apart: f32 = actual.iter().zip(expected).map(|(a, b)| (a - b).powi(2)).sum();
    (apart / expected.iter().map(|it| it * it).sum::<f32>()).sqrt()
}

impl Case {
    /// Reads a first slice at once and the rest token by token, as a generation does.
    fn logits(&self, path: &Path, description: Option<&Description>) -> Vec<f32> {
        let (file, tokens) = (Gguf::open(&[path.to_owned()]).unwrap(), &self.expected.tokens);
        let description = description.cloned().unwrap_or_else(|| file.description().unwrap());
        let mut model = Transformer::load(&file, &description).unwrap();
        let mut cache = KvCache::default();
        model.expect(&mut cache, tokens.len());
        let slices = std::iter::once(&tokens[..FIRST_SLICE]).chain(tokens[FIRST_SLICE..].chunks(1));
        let read = |tokens| model.read(&mut [Read { cache: &mut cache, tokens, predict: true }]);
        slices.map(read).flat_map(|logits| logits.unwrap().concat()).collect()
    }

    fn reference(&self) -> Vec<f32> {
        self.expected.logits[FIRST_SLICE - 1..].concat()
    }

    /// GGUF has no place for these windows, and llama.cpp ignores them.
    fn survives_gguf(&self) -> bool {
        !self.name.ends_with("-sliding")
    }
}

/// Reports every failure at once, since a fault in shared code shows in several families.
fn assert_within(distances: impl Iterator<Item = (String, f32, f32)>) {
    let beyond: Vec<_> = distances
        .inspect(|(name, distance, _)| println!("{name}: {distance}"))
        .filter(|(_, distance, limit)| distance.is_nan() || distance > limit)
        .collect();
    assert!(beyond.is_empty(), "{beyond:#?}");
}

#[test]
#[ignore = "needs Python with transformers"]
fn a_checkpoint_gives_the_logits_of_transformers() {
    assert_within(CASES.iter().flat_map(|case| {
        let Case { name, checkpoint, folder, expected, .. } = case;
        assert_eq!(
            checkpoint.tokenizer().unwrap().encode(&expected.text).unwrap(),
            expected.tokens
        );
        let files = [
            (case.exact.clone(), CACHE_ROUNDING),
            (convert(checkpoint, folder, Quantization::Q8), 0.06),
            (convert(checkpoint, folder, Quantization::Q4), 0.45),
        ];
        files.map(|(path, limit)| {
            let label = format!("{name} {}", path.file_stem().unwrap().display());
            (
                label,
                distance(&case.logits(&path, Some(checkpoint.description())), &case.reference()),
                limit,
            )
        })
    }));
}

#[test]
#[ignore = "needs Python with transformers, and llama-debug"]
fn llama_cpp_gets_the_same_logits_from_a_converted_file() {
    assert_within(CASES.iter().filter(|case| case.survives_gguf()).map(|case| {
        // It picks LongRoPE's factors by the size of its context.
        let mut debug = Command::new("llama-debug");
        debug.args([
            "--ctx-size",
            "256",
            "--save-logits",
            "--tensor-filter",
            "none",
            "--prompt",
            &case.expected.text,
        ]);
        run(debug.arg("--model").arg(&case.exact).arg("--logits-output-dir").arg(&case.folder));
        let bytes = fs::read(case.folder.join("llamacpp-f32.bin")).unwrap();
        let logits: Vec<_> = bytes.as_chunks().0.iter().copied().map(f32::from_le_bytes).collect();
        (case.name.clone(), distance(&logits, case.expected.logits.last().unwrap()), 0.01)
    }));
}

/// Random weights lose much to rounding, and that would hide a fault in a kernel. So a rounded file is
/// compared with the same numbers, as llama.cpp unpacks them. What remains is the rounding of the
/// activations.
#[test]
#[ignore = "needs Python with transformers, and llama-quantize"]
fn a_gguf_file_of_each_type_gives_them_by_itself() {
    assert_within(CASES.iter().filter(|case| case.survives_gguf()).flat_map(|case| {
        let file = Gguf::open(std::slice::from_ref(&case.exact)).unwrap();
        assert_eq!(
            file.tokenizer().unwrap().encode(&case.expected.text).unwrap(),
            case.expected.tokens
        );
        let exact = (
            case.name.clone(),
            distance(&case.logits(&case.exact, None), &case.reference()),
            CACHE_ROUNDING,
        );

        let rounded = ["F16", "BF16", "Q8_0", "Q6_K", "Q5_K_M", "Q4_K_M", "Q4_0"].map(|kind| {
            let [packed, unpacked] =
                ["packed", "unpacked"].map(|it| case.folder.join(format!("{it}.gguf")));
            run(Command::new("llama-quantize").args([&case.exact, &packed]).arg(kind));
            run(Command::new("llama-quantize")
                .arg("--allow-requantize")
                .args([&packed, &unpacked])
                .arg("F32"));
            Gguf::open(std::slice::from_ref(&packed)).unwrap().check().unwrap();
            let distance = distance(&case.logits(&packed, None), &case.logits(&unpacked, None));
            (
                format!("{} {kind}", case.name),
                distance,
                if kind.ends_with("16") { CACHE_ROUNDING } else { 0.05 },
            )
        });
        rounded.into_iter().chain([exact])
    }));
}

#[test]
#[ignore = "needs Python with transformers"]
fn neither_neighbours_nor_a_shared_prefix_change_a_logit() {
    for case in CASES.iter() {
        let file = Gguf::open(std::slice::from_ref(&case.exact)).unwrap();
        let mut model = Transformer::load(&file, case.checkpoint.description()).unwrap();
        // Long enough to cross pages, and with an end of their own.
        let common: Vec<_> = case.expected.tokens.iter().copied().cycle().take(70).collect();
        let [one, other] = [&[3, 4, 5][..], &[6]].map(|end| [&common, end].concat());
        let fresh = |model: &Transformer| {
            let mut cache = KvCache::default();
            model.expect(&mut cache, one.len());
            cache
        };
        let alone = [&one, &other].map(|tokens| {
            let cache = &mut fresh(&model);
            model.read(&mut [Read { cache, tokens, predict: true }]).unwrap().concat()
        });

        let mut first = fresh(&model);
        model.read(&mut [Read { cache: &mut first, tokens: &one[..71], predict: false }]).unwrap();
        let mut second = first.clone();
        second.truncate(67);
        assert_eq!(KvCache::bytes([&first, &second]), KvCache::bytes([&first]));
        let mut batch = [
            Read { cache: &mut first, tokens: &one[71..], predict: true },
            Read { cache: &mut fresh(&model), tokens: &one[5..20], predict: false },
            Read { cache: &mut second, tokens: &other[67..], predict: true },
        ];
        assert_eq!(model.read(&mut batch).unwrap(), alone, "{}", case.name);
    }
}
