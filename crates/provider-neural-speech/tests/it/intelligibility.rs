//! A speech recogniser has to understand the default voice, which gets no help from espeak-ng.

use crate::support::{Clip, LJSPEECH, engine, in_voice, provider};
use crate::whisper::Whisper;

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
#[ignore = "needs whisper-tiny and a minute or two"]
async fn whisper_finds_at_least_85_percent_of_the_words() {
    let (engine, mut whisper) = (engine(provider().auto_download(true)), Whisper::load().await);
    let (mut right, mut all) = (0, 0);
    for text in SENTENCES.chunks(2).map(|pair| pair.join(" ")) {
        let clip = Clip::record(&engine, in_voice(LJSPEECH, "en-US", &text)).await;
        let heard = whisper.transcribe(&clip).unwrap();
        println!("{heard}");
        right += found(&words(&text), &words(&heard));
        all += words(&text).len();
    }
    println!("{right} of {all} words");
    assert!(right * 100 >= all * 85, "{right} of {all} words");
}
