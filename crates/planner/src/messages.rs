//! The message for each rejection: the provider, the cause and, where there is one, the remedy.

use std::fmt::{self, Write};

use nearside_contracts::{
    DeliveryRequirement, LocaleMatch, LocaleRequirement, NonEmptyString, ProviderReadiness,
    ProviderType, VoiceRequirement,
};

use crate::assessment::Assessment;
use crate::locale::{self, tags_of};
use crate::privacy::{Origin, Origins, Violation};
use crate::rejection::Rejection;

/// A catalog can hold hundreds of locales or voices. A message names this many.
const MAX_LISTED: usize = 12;
const PREPARE_FIRST: &str = "run `prepare` first";

/// Builds a message in one allocation, unless it is unusually long.
pub(crate) fn sentence(write: impl FnOnce(&mut String) -> fmt::Result) -> NonEmptyString {
    let mut text = String::with_capacity(160);
    write(&mut text).expect("writing to a string does not fail");
    NonEmptyString::new(text).expect("every message has words")
}

impl Assessment<'_> {
    pub(crate) fn message(&self, rejection: Rejection<'_>) -> NonEmptyString {
        sentence(|out| {
            out.extend(["`", self.id(), "` "]);
            self.write_cause(out, rejection)?;
            if !out.ends_with(['.', '!', '?']) {
                out.push('.');
            }
            Ok(())
        })
    }

    fn write_cause(&self, out: &mut String, rejection: Rejection<'_>) -> fmt::Result {
        let (offer, kind) = (&self.offer, &*self.criteria.task.kind);
        match rejection {
            Rejection::Task => {
                out.extend(["does not serve ", kind]);
                let entries = offer.declared.descriptor.task_capabilities.iter().flatten();
                list(out, "; it serves ", entries.map(|entry| &*entry.kind))
            }
            Rejection::Profile(profile) => {
                out.extend(["is not in the profile `", &profile.name, "`"]);
                list(out, ", which lists ", profile.target_ids.iter().map(|id| &**id))
            }
            Rejection::Model(wanted) => write!(
                out,
                "has the model `{}`, whose results can't be compared with those of `{wanted}`",
                offer.declared.model()
            ),
            Rejection::Input(input) => write!(out, "takes no {input} input for {kind}"),
            Rejection::Tools => out.write_str("does not call tools, and the request involves some"),
            Rejection::StructuredOutput => out.write_str(
                "cannot keep to JSON or a schema, and the request has a `responseFormat`",
            ),
            Rejection::Run => {
                write!(out, "does not support `run` for {kind}")?;
                out.write_str(if offer.streaming() { "; use `stream`" } else { "" })
            }
            Rejection::Stream => write!(out, "cannot stream {kind}; use `run`"),
            Rejection::Prepare => write!(out, "has nothing to prepare for {kind}"),
            Rejection::StreamingOff => {
                because(out, "cannot stream at the moment", offer.streaming_reason())
            }
            Rejection::Delivery(delivery) => {
                write!(out, "has no {} delivery for {kind}", delivery.mode)
            }
            Rejection::Format(delivery) => self.write_format(out, delivery),
            Rejection::Locale(locale) => self.write_locale(out, locale),
            Rejection::Voice(voice) => self.write_voice(out, voice),
            Rejection::NoControl(control) => {
                write!(out, "cannot set `{}`, which the request requires", control.id)
            }
            Rejection::ControlRange(control, range) => {
                let (min, max, value) = (range.min.get(), range.max.get(), control.value.get());
                write!(
                    out,
                    "sets `{}` from {min} to {max}, and the request requires {value}",
                    control.id
                )
            }
            Rejection::VoicesBarred(violation) => {
                write!(
                    out,
                    "has no voice for this request that stays on the device, and {}",
                    self.limit(violation)
                )
            }
            Rejection::VoicesUnprepared => {
                write!(out, "has a voice for this request, but it is not prepared; {PREPARE_FIRST}")
            }
            Rejection::Limit(violation) => {
                write!(out, "{}, and {}", self.location(violation), self.limit(violation))
            }
            Rejection::Unprepared if offer.readiness() == ProviderReadiness::Preparing => {
                because(out, "is still being prepared", offer.reason())
            }
            Rejection::Unprepared => match offer.reason() {
                Some(reason) => write!(
                    out,
                    "is not prepared ({}); {PREPARE_FIRST}",
                    reason.trim_end_matches('.')
                ),
                None => write!(out, "is not prepared; {PREPARE_FIRST}"),
            },
            Rejection::Unavailable => because(out, "is unavailable", offer.reason()),
        }
    }

    /// The limit that is broken, and who set it.
    fn limit(&self, violation: Violation) -> String {
        let Origins { privacy, cloud } = self.criteria.origins;
        let (origin, setting) = match violation {
            Violation::LocalRequired => (privacy, "privacy: local_required"),
            Violation::CloudPrivacyRequired => (privacy, "privacy: cloud_required"),
            Violation::CloudForbidden => (cloud, "cloud: forbidden"),
            Violation::CloudRequired => (cloud, "cloud: required"),
            Violation::Offline => return "the host is offline".to_owned(),
        };
        let remedy = match origin {
            Origin::Request if violation == Violation::LocalRequired => {
                "; `local_preferred` would allow it"
            }
            Origin::Request | Origin::Floor => "",
            Origin::Default => "; a request may say otherwise",
        };
        [origin.subject(), " has `", setting, "`", remedy].concat()
    }

    fn write_format(&self, out: &mut String, delivery: &DeliveryRequirement) -> fmt::Result {
        list(out, "does not produce ", delivery.media_types.iter().flatten().map(|it| &**it))?;
        list(out, "; it produces ", self.offer.declared.media_types(delivery.mode))
    }

    fn write_locale(&self, out: &mut String, wanted: &LocaleRequirement) -> fmt::Result {
        let voices = self.offer.voices();
        let listed = self.offer.locales().filter(|_| voices.is_none());
        let listed = listed.into_iter().flatten().map(|tag| &**tag);
        let spoken = voices.into_iter().flatten().flat_map(tags_of).chain(listed);
        let related =
            spoken.clone().filter(|tag| locale::matches(tag, &wanted.tag, LocaleMatch::Language));

        out.extend(["does not speak ", &wanted.tag]);
        if wanted.match_ == LocaleMatch::Exact && related.clone().next().is_some() {
            list(out, " exactly; with `localeMatch: language` it would choose from ", related)
        } else {
            list(out, "; it speaks ", spoken)
        }
    }

    fn write_voice(&self, out: &mut String, required: &VoiceRequirement) -> fmt::Result {
        if let (Some(id), Some(owner)) = (&required.id, &required.provider_id)
            && owner != self.id()
        {
            return write!(out, "is not `{owner}`, whose voice `{id}` is required");
        }
        let Some(voices) = self.offer.voices() else {
            return out.write_str("cannot list its voices, so it cannot promise the required one");
        };
        out.push_str("has no ");
        if let Some(gender) = required.gender {
            out.extend([gender.as_str(), " "]);
        }
        out.push_str("voice");
        if let Some(id) = &required.id {
            out.extend([" `", id, "`"]);
        }
        let wanted = self.criteria.task.locale.as_ref();
        if let Some(wanted) = wanted {
            out.extend([" for ", &wanted.tag]);
        }
        let others = voices.iter().filter(|voice| {
            wanted.is_none_or(|it| locale::voice_speaks(voice, &it.tag, it.match_))
        });
        let ids = others.filter_map(|voice| voice.id.as_deref());
        list(out, "; as `preferred` it would choose from ", ids)
    }

    fn location(&self, violation: Violation) -> &'static str {
        match violation {
            Violation::CloudRequired | Violation::CloudPrivacyRequired => "is not a cloud provider",
            Violation::LocalRequired | Violation::CloudForbidden | Violation::Offline => {
                match self.placement() {
                    ProviderType::Cloud => "runs in the cloud",
                    ProviderType::Edge => "runs on another machine",
                    ProviderType::Local => "may send data off the device",
                    _ => "may send data off the device",
                }
            }
        }
    }
}

fn because(out: &mut String, what: &str, reason: Option<&str>) -> fmt::Result {
    out.push_str(what);
    reason.map_or(Ok(()), |reason| write!(out, ": {reason}"))
}

/// Writes `lead` and the first few distinct items, or nothing if there are none.
fn list<'a>(out: &mut String, lead: &str, items: impl Iterator<Item = &'a str>) -> fmt::Result {
    let mut listed = [""; MAX_LISTED];
    let mut count = 0;
    for item in items {
        if listed[..count].contains(&item) {
            continue;
        }
        let Some(slot) = listed.get_mut(count) else { return out.write_str(" and more") };
        *slot = item;
        out.extend([if count == 0 { lead } else { ", " }, item]);
        count += 1;
    }
    Ok(())
}
