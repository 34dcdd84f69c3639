//! `nearside speak`.

use std::path::PathBuf;

use nearside::contracts::{
    ArtifactDelivery, ControlOutcome, Factor, Fraction, NonEmptyString, PlaybackControls,
    PlaybackDelivery, RelativeControl, SpeechControls, SpeechDelivery, SpeechInput, SpeechOutput,
    SpeechRequest, SpeechVoice, TaskRequest, VoiceGender, VolumeControl, non_empty,
};
use nearside::{detect_locale, files, markdown};

use super::{prepare, run, save};
use crate::failure::{Failure, Outcome};
use crate::flags::{self, Global, Routing, VoiceName, number, one_of};
use crate::progress::Progress;
use crate::session::{self, Session};
use crate::{input, output};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// What to say, as Markdown, or `-` for standard input
    #[arg(allow_hyphen_values = true)]
    text: String,
    /// Write the speech to this file, in the format of its extension, instead of playing it
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// The language, as a BCP 47 tag [default: that of --voice, else that of the text, else the system's]
    #[arg(long, value_name = "TAG")]
    locale: Option<NonEmptyString>,
    /// The preferred voice, from `nearside voices`
    #[arg(long, value_name = "PROVIDER/ID")]
    voice: Option<VoiceName>,
    /// The preferred gender of the voice
    #[arg(long, value_parser = one_of(VoiceGender::ALL, VoiceGender::as_str))]
    gender: Option<VoiceGender>,
    /// Take the text as it is, not as Markdown
    #[arg(long)]
    plain: bool,
    /// The pace, where 1 is the voice's own
    #[arg(long, value_name = "FACTOR", value_parser = |text: &str| number(text, Factor::new))]
    rate: Option<Factor>,
    /// The pitch, where 1 is the voice's own and 2 an octave higher
    #[arg(long, value_name = "FACTOR", value_parser = |text: &str| number(text, Factor::new))]
    pitch: Option<Factor>,
    /// How loud to play it, from 0 to 1
    #[arg(long, value_name = "SHARE", conflicts_with = "out", value_parser = |text: &str| number(text, Fraction::new))]
    volume: Option<Fraction>,
    /// Print the whole TaskResult, or the error, as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    routing: Routing,
}

pub(crate) fn run(global: &Global, args: Args) -> Outcome {
    refuse_flag(&args.text)?;
    let text = if args.text == input::STDIO { input::stdin_text()? } else { args.text.clone() };
    // What is only markup, such as `---`, is left as it is, and gives a short silence.
    let words = (!args.plain).then(|| markdown::plain_text(&text));
    let text = words.filter(|words| !words.is_empty()).unwrap_or(text);
    let text = NonEmptyString::new(text)
        .map_err(|_| Failure::usage("the text is empty: nothing to say"))?;
    if args.json && args.out.as_deref().is_some_and(save::is_standard_output) {
        return Err(Failure::usage(
            "--out needs a file with --json, since the result goes to standard output",
        ));
    }
    args.out.as_deref().map(save::check).transpose()?;
    session::with_engine(global, async |session| speak(session, &args, text).await)
}

/// Text may start with a dash, as `-4 degrees` does, so the parser takes an unknown flag for text too.
fn refuse_flag(text: &str) -> Outcome {
    let name = text.split_once('=').map_or(text, |(name, _)| name);
    let is_flag = name.starts_with('-')
        && name.trim_start_matches('-').starts_with(|it: char| it.is_ascii_alphabetic())
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte));
    if !is_flag || std::env::args_os().skip_while(|it| it != "--").any(|it| it == text) {
        return Ok(());
    }
    let advice =
        format!("`nearside speak --help` lists the flags; to speak this, write `-- {text}`");
    Err(Failure::usage(format!("the flag `{name}` is unknown")).hint(advice))
}

async fn speak(session: &Session, args: &Args, text: NonEmptyString) -> Outcome {
    let locale = locale(session, args, &text).await?;
    let request = request(args, text, locale);
    let prepared = prepare::for_request(session, &request).await;
    if args.json {
        // After a preparation that failed, the run meets the same obstacle and reports it as a document.
        let result = run::prepared_result(session, request).await?;
        if let Some(path) = &args.out {
            save::artifact(&session.engine, &result.output, path)?;
        }
        return output::json(&result);
    }
    prepared?;
    let events = session.unless_interrupted(session.engine.stream(request)).await??;
    let mut progress = Progress::default();
    let outcome = session.follow(events, |event| {
        progress.show(event);
        Ok(())
    });
    let completed = session::completed(outcome.await?)?;
    let (Some(output), Some(provenance)) = (completed.output, completed.provenance) else {
        unreachable!("a completed run has its output and provenance");
    };
    if let Some(path) = &args.out {
        save::artifact(&session.engine, &output, path)?;
    }
    if let Some(spoken) = output.speech() {
        let voice =
            spoken.voice.as_ref().and_then(|voice| voice.id.as_ref().or(voice.name.as_ref()));
        let voice = voice.map(|voice| format!(" with the voice {voice}")).unwrap_or_default();
        output::status(format_args!(
            "Spoken {} in {}{voice}",
            output::route(&provenance),
            spoken.locale
        ));
        warn_of_unmet_preferences(args, spoken, provenance.provider_id.as_ref());
        spoken.controls.iter().flatten().for_each(warn_of_unmet_control);
    }
    completed.warnings.iter().flatten().for_each(|warning| output::warning(&warning.message));
    Ok(())
}

fn request(args: &Args, text: NonEmptyString, locale: NonEmptyString) -> TaskRequest {
    let mut speech = SpeechInput::new(text, locale);
    if args.voice.is_some() || args.gender.is_some() {
        let mut voice = SpeechVoice::default();
        voice.id = args.voice.as_ref().map(|name| name.id.clone());
        voice.provider_id = args.voice.as_ref().map(|name| name.provider_id.clone());
        voice.gender = args.gender;
        speech.voice = Some(voice);
    }
    if args.rate.is_some() || args.pitch.is_some() {
        let controls = speech.controls.insert(SpeechControls::default());
        controls.speaking_rate = args.rate.map(RelativeControl::new);
        controls.pitch = args.pitch.map(RelativeControl::new);
    }
    let mut request = SpeechRequest::new(speech, delivery(args))
        .with_constraints(args.routing.constraints())
        .with_preferences(args.routing.preferences());
    request.model_profile.clone_from(&args.routing.profile);
    request.into()
}

fn delivery(args: &Args) -> SpeechDelivery {
    let Some(path) = &args.out else {
        let mut delivery = PlaybackDelivery::new();
        delivery.playback =
            args.volume.map(|it| PlaybackControls::default().with_volume(VolumeControl::new(it)));
        return delivery.into();
    };
    let media_type =
        files::media_type_of(path).map(|name| name.parse().expect("a media type is not empty"));
    let mut delivery = ArtifactDelivery::new();
    let types = vec![media_type.unwrap_or(non_empty!("audio/wav"))];
    delivery.media_types = Some(types.try_into().expect("one type is a valid list"));
    delivery.into()
}

async fn locale(session: &Session, args: &Args, text: &str) -> Outcome<NonEmptyString> {
    if let Some(locale) = &args.locale {
        return Ok(locale.clone());
    }
    if let Some(name) = &args.voice {
        let voices = session.unless_interrupted(session.engine.list_voices(None)).await??;
        let mut voices = voices.into_iter().filter(|voice| voice.provider_id == name.provider_id);
        if let Some(voice) = voices.find(|voice| voice.id.as_ref() == Some(&name.id)) {
            return Ok(voice.locale);
        }
    }
    let system = flags::system_locale();
    let detected = NonEmptyString::new(detect_locale(text, &system));
    Ok(detected.expect("the result is a language's tag, or the system's locale"))
}

fn warn_of_unmet_preferences(
    args: &Args,
    spoken: &SpeechOutput,
    provider_id: Option<&NonEmptyString>,
) {
    let voice = spoken.voice.as_ref();
    if let Some(name) = &args.voice
        && (provider_id, voice.and_then(|voice| voice.id.as_ref()))
            != (Some(&name.provider_id), Some(&name.id))
    {
        output::warning(format_args!("{}/{} could not speak this", name.provider_id, name.id));
        output::hint("`nearside voices` lists the voices and their languages");
    } else if let Some(gender) = args.gender
        && voice.and_then(|voice| voice.gender) != Some(gender)
    {
        output::warning(format_args!("the voice that spoke is not {gender}"));
    }
}

fn warn_of_unmet_control(ControlOutcome { id, requested, effective, .. }: &ControlOutcome) {
    match effective {
        None => output::warning(format_args!("the provider that spoke can't set `{id}`")),
        Some(nearest) if nearest != requested => {
            output::warning(format_args!(
                "the nearest `{id}` that the provider has is {}",
                nearest.get()
            ));
        }
        Some(_) => {}
    }
}
