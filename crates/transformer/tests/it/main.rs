//! Each family against `transformers`, and its GGUF files against llama.cpp.
//!
//! Three comparisons close a triangle. Our logits are those of `transformers`. So are llama.cpp's,
//! on the file that we write, which shows that we lay a file out as the published ones are. And we
//! get them again from that file after it has been quantized.
#![cfg(test)]

mod cases;

use std::path::Path;
use std::process::Command;
use std::{env, fs};

use candle_core::quantized::{GgmlDType, QTensor, gguf_file};
use candle_core::{Device, Tensor};
use nearside_transformer::{Chunk, Gguf, KvCache, Mask, Outputs, Quantization, Token, Transformer};

use self::cases::{CASES, Case, TESTS, sample};

/// What comes of keeping keys and values as `f16`, where nothing else is rounded.
const CACHE_ROUNDING: f32 = 2e-3;

/// What comes of rounding activations to 8 bits, as every product with quantized weights does. That
/// can tip a random router towards another expert, and it grows in a recurrent state and in Gemma 4's
/// attention, whose scores are not scaled down.
fn activation_rounding(case: &Case) -> f32 {
    match (case.has_experts(), case.is_recurrent() || case.name.starts_with("gemma-4")) {
        (true, _) => 0.15,
        (false, true) => 0.1,
        (false, false) => 0.03,
    }
}

fn run(command: &mut Command) {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
}

/// The length of the difference, as a share of the length of what was expected.
#[track_caller]
fn assert_close(actual: &[f32], expected: &[f32], limit: f32, label: &str) {
    assert_eq!(actual.len(), expected.len(), "{label}");
    let apart: f32 = actual.iter().zip(expected).map(|(a, b)| (a - b).powi(2)).sum();
    let distance = (apart / expected.iter().map(|it| it * it).sum::<f32>()).sqrt();
    println!("{label}: {distance}");
    assert!(distance <= limit, "{label}: {distance}");
}

fn open(path: &Path) -> Gguf {
    Gguf::open(&[path.to_owned()]).unwrap()
}

fn load(case: &Case, path: &Path) -> Transformer {
    Transformer::load(&open(path), case.checkpoint().description()).unwrap()
}

fn load_alone(path: &Path) -> Transformer {
    Transformer::load(&open(path), &open(path).description().unwrap()).unwrap()
}

fn cache(model: &Transformer, tokens: &[Token]) -> KvCache {
    let mut cache = KvCache::default();
    model.set_length(&mut cache, tokens.len());
    cache
}

fn chunk<'a>(cache: &'a mut KvCache, tokens: &'a [Token], outputs: Outputs<'a>) -> Chunk<'a> {
    Chunk { cache, tokens, mask: Mask::Causal, outputs }
}

fn forward(model: &mut Transformer, chunks: &mut [Chunk<'_>]) -> Vec<Vec<f32>> {
    let states = model.forward(chunks).unwrap();
    model.logits(&states)
}

/// After each token. It prefills some in slices and decodes the rest, as a generation does.
fn logits(mut model: Transformer, tokens: &[Token]) -> Vec<Vec<f32>> {
    let mut cache = cache(&model, tokens);
    let chunks = [&tokens[..2], &tokens[2..21]].into_iter().chain(tokens[21..].chunks(1));
    chunks.flat_map(|it| forward(&mut model, &mut [chunk(&mut cache, it, Outputs::All)])).collect()
}

/// A file's tensors, as candle dequantizes them.
fn dequantized(path: &Path) -> Vec<(String, Tensor)> {
    let mut file = fs::File::open(path).unwrap();
    let content = gguf_file::Content::read(&mut file).unwrap();
    let mut names = Vec::from_iter(content.tensor_infos.keys());
    names.sort();
    let mut read = |name| content.tensor(&mut file, name, &Device::Cpu)?.dequantize(&Device::Cpu);
    names.into_iter().map(|name| (name.clone(), read(name).unwrap())).collect()
}

#[test]
fn a_checkpoint_and_its_gguf_file_give_the_logits_of_transformers() {
    for case @ Case { name, text, tokens, .. } in CASES.iter() {
        let path = case.path("f32.gguf");
        let mut ways = vec![(case.checkpoint().tokenizer(), load(case, &path))];
        ways.extend(case.survives_gguf().then(|| (open(&path).tokenizer(), load_alone(&path))));
        for (tokenizer, model) in ways {
            assert_eq!(tokenizer.unwrap().encode(text).unwrap(), *tokens, "{name}");
            assert_close(&sample(&logits(model, tokens)), &case.logits, CACHE_ROUNDING, name);
        }
    }
}

#[test]
fn the_trunk_gives_the_hidden_states_of_an_encoder() {
    for case in CASES.iter().filter(|case| !case.encoded.is_empty()) {
        let (mut model, tokens) = (load(case, &case.path("f32.gguf")), &case.tokens);
        let (cache, mask) = (&mut cache(&model, tokens), Mask::Bidirectional);
        let states = model.forward(&mut [Chunk { cache, tokens, mask, outputs: Outputs::All }]);
        let states = sample(&Vec::from_iter(states.unwrap().rows()));
        assert_close(&states, &case.encoded, CACHE_ROUNDING, &case.name);
    }
}

/// Random weights lose so much to quantization that it would hide a bug. So each tensor is compared
/// with its original, and the logits with those of the very same weights as floats.
#[test]
fn a_quantized_conversion_has_close_weights_and_the_logits_of_those_weights() {
    for case in CASES.iter() {
        for (quantization, limit) in [(Quantization::Q8, 0.004), (Quantization::Q4, 0.06)] {
            let (path, label) =
                (case.convert(quantization), format!("{} {quantization}", case.name));
            let (tensors, mut floats) = (dequantized(&path), Vec::new());
            for ((name, ours), (_, exact)) in
                tensors.iter().zip(dequantized(&case.path("f32.gguf")))
            {
                let [a, b] = [ours, &exact].map(|it| it.flatten_all().unwrap().to_vec1().unwrap());
                assert_close(&a, &b, limit, &format!("{label} {name}"));
                floats.push((&**name, QTensor::quantize(ours, GgmlDType::F32).unwrap()));
            }
            let floats = Vec::from_iter(floats.iter().map(|(name, tensor)| (*name, tensor)));
            let reference = case.path("dequantized.gguf");
            gguf_file::write(&mut fs::File::create(&reference).unwrap(), &[], &floats).unwrap();
            let [a, b] = [path, reference].map(|it| logits(load(case, &it), &case.tokens).concat());
            assert_close(&a, &b, activation_rounding(case), &label);
        }
    }
}

#[test]
fn neither_the_batch_nor_a_shared_prefix_nor_the_choice_of_outputs_changes_a_logit() {
    for case in CASES.iter() {
        let mut model = load(case, &case.path("f32.gguf"));
        // Long enough to cross pages, and with an end of their own.
        let common: Vec<_> = case.tokens.iter().copied().cycle().take(70).collect();
        let [one, other] = [&[3, 4, 5][..], &[6]].map(|end| [&common, end].concat());
        let [mut first, mut third] = [(); 2].map(|()| cache(&model, &one));
        let [a, b] = [&one, &other]
            .map(|it| forward(&mut model, &mut [chunk(&mut first.clone(), it, Outputs::All)]));

        let prefill =
            forward(&mut model, &mut [chunk(&mut first, &one[..67], Outputs::At(&[0, 64]))]);
        assert_eq!(prefill, [&a[0][..], &a[64]], "{}", case.name);
        first.checkpoint();
        forward(&mut model, &mut [chunk(&mut first, &one[67..71], Outputs::At(&[]))]);
        let (mut second, is_recurrent) = (first.clone(), model.description().is_recurrent());
        let nearest = [66, 69, 71].map(|length| second.nearest(length));
        assert_eq!(nearest, if is_recurrent { [0, 67, 71] } else { [66, 69, 71] }, "{}", case.name);
        assert_eq!(second.truncate(67), 67);
        assert_eq!(KvCache::bytes([&first, &second]), KvCache::bytes([&first]));
        let mut batch = [
            chunk(&mut first, &one[71..], Outputs::At(&[1])),
            chunk(&mut third, &one[5..20], Outputs::At(&[])),
            chunk(&mut second, &other[67..], Outputs::At(&[1, 3])),
        ];
        assert_eq!(forward(&mut model, &mut batch), [&a[72][..], &b[68], &b[70]], "{}", case.name);
    }
}

#[test]
#[ignore = "needs Python with transformers"]
fn the_reference_is_what_transformers_computes() {
    let folder = tempfile::tempdir().unwrap();
    let python = env::var_os("TRANSFORMERS_PYTHON").unwrap_or("python3".into());
    run(Command::new(python).arg(format!("{TESTS}/families.py")).arg(folder.path()));
    for (fresh, case) in cases::read(folder.path()).iter().zip(CASES.iter()) {
        assert_close(&case.logits, &fresh.logits, 1e-4, &case.name);
        let [stored, fresh] = [case, fresh].map(|it| [&it.encoded[..], &it.logits].concat());
        assert_close(&stored, &fresh, 1e-4, &case.name);
    }
}

#[test]
#[ignore = "needs llama-debug"]
fn llama_cpp_gets_the_same_logits_from_a_converted_file() {
    for case in CASES.iter().filter(|case| case.survives_gguf()) {
        let (mut debug, path) = (Command::new("llama-debug"), case.path("f32.gguf"));
        // It picks LongRoPE's factors by the size of its context.
        debug.args(["--ctx-size", "256", "--save-logits", "--tensor-filter", "none"]);
        debug.args(["--prompt", &case.text]).arg("--model").arg(&path);
        run(debug.arg("--logits-output-dir").arg(case.path("")));
        let bytes = fs::read(case.path("llamacpp-f32.bin")).unwrap();
        let theirs: Vec<_> = bytes.as_chunks().0.iter().copied().map(f32::from_le_bytes).collect();
        assert_close(
            &theirs,
            logits(load(case, &path), &case.tokens).last().unwrap(),
            0.01,
            &case.name,
        );
    }
}

/// A quantized file is compared with the same weights, as llama.cpp dequantizes them.
#[test]
#[ignore = "needs llama-quantize"]
fn a_file_that_llama_cpp_quantized_gives_the_logits_of_its_weights() {
    for case in CASES.iter().filter(|case| case.survives_gguf()) {
        let [exact, packed, unpacked] =
            ["f32.gguf", "packed.gguf", "unpacked.gguf"].map(|it| case.path(it));
        for kind in [
            "F16", "BF16", "Q8_0", "Q6_K", "Q5_K_M", "Q4_K_M", "Q4_0", "Q3_K_M", "Q2_K", "IQ4_NL",
            "IQ4_XS",
        ] {
            for (from, to, kind) in [(&exact, &packed, kind), (&packed, &unpacked, "F32")] {
                run(Command::new("llama-quantize")
                    .arg("--allow-requantize")
                    .args([from, to])
                    .arg(kind));
            }
            open(&packed).check().unwrap();
            let [a, b] =
                [&packed, &unpacked].map(|it| logits(load_alone(it), &case.tokens).concat());
            let limit =
                if kind.ends_with("16") { CACHE_ROUNDING } else { activation_rounding(case) };
            assert_close(&a, &b, limit, &format!("{} {kind}", case.name));
        }
    }
}
