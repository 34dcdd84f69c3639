//! `nearside speak`.

use std::path::{Path, PathBuf};

use nearside::contracts::{
    ArtifactDelivery, NonEmptyString, PlaybackDelivery, SpeechDelivery, SpeechInput, SpeechOutput,
    SpeechRequest, SpeechVoice, TaskRequest, VoiceGender, non_empty,
};
use nearside::{files, planner};

use super::{prepare, save};
use crate::args::Global;
use crate::failure::{Failure, Outcome};
use crate::progress::Progress;
use crate::session::{self, Session};
use crate::values::{Routing, VoiceName, one_of};
use crate::{input, output};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// What to say, or `-` for standard input
    #[arg(allow_hyphen_values = true)]
    text: String,
    /// Write the speech to this file, in the format of its extension, instead of playing it
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// The language, as a BCP 47 tag [default: that of --voice, else the system's, else en-US]
    #[arg(long, value_name = "TAG")]
    locale: Option<NonEmptyString>,
    /// The preferred voice, from `nearside voices`
    #[arg(long, value_name = "PROVIDER/ID")]
    voice: Option<VoiceName>,
    /// The preferred gender of the voice
    #[arg(long, value_parser = one_of(VoiceGender::ALL, VoiceGender::as_str))]
    gender: Option<VoiceGender>,
    #[command(flatten)]
    routing: Routing,
}

pub(crate) fn run(global: &Global, args: Args) -> Outcome {
    let text =
        if args.text == input::STANDARD { input::standard_text()? } else { args.text.clone() };
    let text = NonEmptyString::new(text).map_err(|_| Failure::usage("there is nothing to say"))?;
    args.out.as_deref().map(save::check).transpose()?;
    session::with_engine(global, async |session| speak(session, &args, text).await)
}

async fn speak(session: &Session, args: &Args, text: NonEmptyString) -> Outcome {
    let request = request(args, text, locale(session, args).await?);
    prepare::for_request(session, &request).await?;
    let events = session.unless_interrupted(session.engine.stream(request)).await??;
    let mut progress = Progress::default();
    let outcome = session.follow(events, |event| {
        progress.show(event);
        Ok(())
    });
    let completed = session::completed(outcome.await?)?;
    let (Some(output), Some(provenance)) = (completed.output, completed.provenance) else {
        return Ok(());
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
        warn_of_unmet_wishes(args, spoken, provenance.provider_id.as_ref());
    }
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
    let mut request = SpeechRequest::new(speech, delivery(args.out.as_deref()))
        .with_constraints(args.routing.constraints())
        .with_preferences(args.routing.preferences());
    request.model_profile.clone_from(&args.routing.profile);
    request.into()
}

fn delivery(out: Option<&Path>) -> SpeechDelivery {
    let Some(path) = out else { return PlaybackDelivery::new().into() };
    let media_type = files::media_type_of(path).and_then(|name| name.parse().ok());
    let mut delivery = ArtifactDelivery::new();
    delivery.media_types = vec![media_type.unwrap_or(non_empty!("audio/wav"))].try_into().ok();
    delivery.into()
}

async fn locale(session: &Session, args: &Args) -> Outcome<NonEmptyString> {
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
    let system = sys_locale::get_locale()
        .filter(|tag| tag != "POSIX" && planner::locale::is_well_formed(tag));
    Ok(system.and_then(|tag| tag.parse().ok()).unwrap_or(non_empty!("en-US")))
}

fn warn_of_unmet_wishes(args: &Args, spoken: &SpeechOutput, provider_id: Option<&NonEmptyString>) {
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
