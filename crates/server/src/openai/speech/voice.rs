//! What a request's `voice` stands for.

use nearside_engine::Engine;
use nearside_engine::contracts::{NonEmptyString, RequirementLevel, SpeechVoice, VoiceListing};

use crate::error::{ApiError, quoted};

const OPENAI_VOICES: [&str; 13] = [
    "alloy", "ash", "ballad", "cedar", "coral", "echo", "fable", "marin", "nova", "onyx", "sage",
    "shimmer", "verse",
];
/// How many voices an error lists.
const LISTED: usize = 10;

/// The voice that has to speak, and its locale. `None` leaves the choice to routing.
///
/// OpenAI's clients have to send one of OpenAI's names. Honouring it would send them to a cloud
/// provider that has such a voice, so it counts only where `model` is that very provider.
pub(super) async fn find(
    engine: &Engine,
    name: Option<&str>,
    model: &str,
) -> Result<Option<(SpeechVoice, NonEmptyString)>, ApiError> {
    let Some(name) = name.filter(|name| !name.is_empty() && *name != "default") else {
        return Ok(None);
    };
    let is_openais = OPENAI_VOICES.iter().any(|it| it.eq_ignore_ascii_case(name));
    if is_openais && !engine.descriptors().any(|it| *it.id == *model) {
        return Ok(None);
    }
    let voices = engine.list_voices(None).await?;
    let has_id = |voice: &&VoiceListing| voice.id.as_deref() == Some(name);
    let of_model = voices.iter().filter(has_id).find(|voice| *voice.provider_id == *model);
    let of_any = || {
        let named = voices.iter().find(|voice| full_name(voice).as_deref() == Some(name));
        // Of several with this id, one on the device comes first.
        named.or_else(|| voices.iter().filter(has_id).min_by_key(|it| it.network_required))
    };
    match of_model.or_else(|| of_any().filter(|_| !is_openais)) {
        Some(found) => {
            let mut voice = SpeechVoice::default().with_requirement(RequirementLevel::Required);
            (voice.id, voice.provider_id) = (found.id.clone(), Some(found.provider_id.clone()));
            Ok(Some((voice, found.locale.clone())))
        }
        None if is_openais => Ok(None),
        None => {
            let some: Vec<_> = voices.iter().filter_map(full_name).take(LISTED).collect();
            let problem = format!(
                "is `{}`, which no provider has; use one of OpenAI's names, such as `alloy`, or \
                 one that `/nearside/v1/voices` lists: {}",
                quoted(name),
                some.join(", ")
            );
            Err(ApiError::invalid("voice", problem))
        }
    }
}

fn full_name(voice: &VoiceListing) -> Option<String> {
    Some(format!("{}/{}", voice.provider_id, voice.id.as_ref()?))
}
