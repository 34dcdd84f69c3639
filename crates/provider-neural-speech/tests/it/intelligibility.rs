//! A speech recogniser has to understand the default voice, which gets no help from espeak-ng.

use std::process::Command;
use std::{env, fs};

use crate::support::{engine, provider};

const SENTENCES: [&str; 10] = [
    "The train leaves at 10:30 from the second platform.",
    "Please remember to buy milk and bread on your way home.",
    "It will rain this afternoon, so take an umbrella.",
    "Your appointment with Dr. Brown is on Monday, March 15.",
    "Could you tell me where the nearest hospital is?",
    "The tickets cost $25 each, and children travel free.",
    "I'm sorry, but I can't come to the phone right now.",
    "Turn left at the bridge and follow the river.",
    "We met at a small café in the summer of 1998.",
    "Thank you for waiting, your order is ready.",
];

/// Lower case, without the punctuation and accents that a listener can't hear.
fn words(text: &str) -> Vec<String> {
    let plain = deunicode::deunicode(text).to_lowercase().replace("15th", "15");
    plain.split_whitespace().map(|word| word.replace(|c: char| !c.is_alphanumeric(), "")).collect()
}

/// How many of the words that were said are among those that were heard, in their order.
fn found(said: &[String], heard: &[String]) -> usize {
    let mut best = vec![0; heard.len() + 1];
    for word in said {
        let before = best.clone();
        for (i, candidate) in heard.iter().enumerate() {
            best[i + 1] =
                (before[i] + usize::from(word == candidate)).max(before[i + 1]).max(best[i]);
        }
    }
    best[heard.len()]
}

#[tokio::test]
#[ignore = "needs Python's transformers"]
async fn whisper_finds_at_least_85_percent_of_the_words() {
    let (engine, folder) = (engine(provider().auto_download(true)), tempfile::tempdir().unwrap());
    let texts: Vec<_> = SENTENCES.chunks(2).map(|pair| pair.join(" ")).collect();
    let mut whisper = Command::new(env::var_os("TRANSFORMERS_PYTHON").unwrap_or("python3".into()));
    whisper.arg(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/transcribe.py"));
    for (index, text) in texts.iter().enumerate() {
        let path = folder.path().join(format!("{index}.wav"));
        fs::write(&path, engine.generate_speech(text, "en-US").await.unwrap().bytes).unwrap();
        whisper.arg(path);
    }
    let output = whisper.output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let heard = String::from_utf8(output.stdout).unwrap();
    println!("{heard}");
    let pairs = texts.iter().zip(heard.lines());
    let right: usize = pairs.map(|(text, heard)| found(&words(text), &words(heard))).sum();
    let all = words(&texts.join(" ")).len();
    println!("{right} of {all} words");
    assert!(right * 100 >= all * 85, "{right} of {all} words");
}
