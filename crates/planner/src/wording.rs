//! The message for each objection: the provider, the cause and, where there is one, the remedy.

use std::fmt::{self, Write};

use nearside_contracts::{
    DeliveryRequirement, LocaleMatch, LocaleRequirement, NonEmptyString, ProviderReadiness,
    ProviderType, VoiceRequirement, non_empty,
};

use crate::assessment::Assessment;
use crate::locale::{self, tags_of};
use crate::objection::Objection;
use crate::policy::{Origin, Origins};
use crate::privacy::Breach;

/// A catalog can hold hundreds of locales or voices. A message names this many.
const MOST_LISTED: usize = 12;
const PREPARE_FIRST: &str = "run `prepare` first";

/// Builds a message in one allocation, unless it is unusually long.
pub(crate) fn sentence(write: impl FnOnce(&mut String) -> fmt::Result) -> NonEmptyString {
    let mut text = String::with_capacity(160);
    write(&mut text)
        .ok()
        .and_then(|()| NonEmptyString::new(text).ok())
        .unwrap_or_else(|| non_empty!("No reason given."))
}

impl Assessment<'_> {
    pub(crate) fn message(&self, objection: Objection<'_>) -> NonEmptyString {
        sentence(|out| {
            out.extend(["`", self.id(), "` "]);
            self.write_cause(out, objection)?;
            if !out.ends_with(['.', '!', '?']) {
                out.push('.');
            }
            Ok(())
        })
    }

    fn write_cause(&self, out: &mut String, objection: Objection<'_>) -> fmt::Result {
        let (offer, kind) = (&self.offer, &*self.terms.task.kind);
        match objection {
            Objection::Task => {
                out.extend(["does not serve ", kind]);
                let entries = offer.declared.descriptor.task_capabilities.iter().flatten();
                list(out, "; it serves ", entries.map(|entry| &*entry.kind))
            }
            Objection::Profile(profile) => {
                out.extend(["is not in the profile `", &profile.name, "`"]);
                list(out, ", which lists ", profile.target_ids.iter().map(|id| &**id))
            }
            Objection::Input(input) => write!(out, "takes no {input} input for {kind}"),
            Objection::Tools => out.write_str("does not call tools, and the request involves some"),
            Objection::StructuredOutput => out.write_str(
                "cannot keep to JSON or a schema, and the request has a `responseFormat`",
            ),
            Objection::Run => {
                write!(out, "does not support `run` for {kind}")?;
                out.write_str(if offer.streaming() { "; use `stream`" } else { "" })
            }
            Objection::Stream => write!(out, "cannot stream {kind}; use `run`"),
            Objection::Prepare => write!(out, "has nothing to prepare for {kind}"),
            Objection::StreamingOff => {
                because(out, "cannot stream at the moment", offer.streaming_reason())
            }
            Objection::Delivery(delivery) => {
                write!(out, "has no {} delivery for {kind}", delivery.mode)
            }
            Objection::Format(delivery) => self.write_format(out, delivery),
            Objection::Locale(locale) => self.write_locale(out, locale),
            Objection::Voice(voice) => self.write_voice(out, voice),
            Objection::NoControl(control) => {
                write!(out, "cannot set `{}`, which the request requires", control.id)
            }
            Objection::ControlRange(control, range) => {
                let (min, max, value) = (range.min.get(), range.max.get(), control.value.get());
                write!(
                    out,
                    "sets `{}` from {min} to {max}, and the request requires {value}",
                    control.id
                )
            }
            Objection::VoicesBarred(breach) => {
                write!(
                    out,
                    "has no voice for this request that stays on the device, and {}",
                    self.limit(breach)
                )
            }
            Objection::VoicesUnprepared => {
                write!(out, "has a voice for this request, but it is not prepared; {PREPARE_FIRST}")
            }
            Objection::Limit(breach) => {
                write!(out, "{}, and {}", self.whereabouts(breach), self.limit(breach))
            }
            Objection::Unprepared if offer.readiness() == ProviderReadiness::Preparing => {
                because(out, "is still being prepared", offer.reason())
            }
            Objection::Unprepared => match offer.reason() {
                Some(reason) => write!(
                    out,
                    "is not prepared ({}); {PREPARE_FIRST}",
                    reason.trim_end_matches('.')
                ),
                None => write!(out, "is not prepared; {PREPARE_FIRST}"),
            },
            Objection::Unavailable => because(out, "is unavailable", offer.reason()),
        }
    }

    /// The limit that is broken, and who set it.
    fn limit(&self, breach: Breach) -> String {
        let Origins { privacy, cloud } = self.terms.origins;
        let (origin, setting) = match breach {
            Breach::LocalRequired => (privacy, "privacy: local_required"),
            Breach::CloudPrivacyRequired => (privacy, "privacy: cloud_required"),
            Breach::CloudForbidden => (cloud, "cloud: forbidden"),
            Breach::CloudRequired => (cloud, "cloud: required"),
            Breach::Offline => return "the host is offline".to_owned(),
        };
        let remedy = match origin {
            Origin::Request if breach == Breach::LocalRequired => {
                "; `local_preferred` would allow it"
            }
            Origin::Request | Origin::Floor => "",
            Origin::Default => "; a request may say otherwise",
        };
        [origin.subject(), " has `", setting, "`", remedy].concat()
    }

    fn write_format(&self, out: &mut String, delivery: &DeliveryRequirement) -> fmt::Result {
        list(
            out,
            "does not produce ",
            delivery.media_types.iter().flatten().map(|wanted| &**wanted),
        )?;
        list(out, "; it produces ", self.offer.declared.media_types(delivery.mode))
    }

    fn write_locale(&self, out: &mut String, wanted: &LocaleRequirement) -> fmt::Result {
        let voices = self.offer.voices();
        let listed = self
            .offer
            .locales()
            .filter(|_| voices.is_none())
            .into_iter()
            .flatten()
            .map(|tag| &**tag);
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
        let wanted = self.terms.task.locale.as_ref();
        if let Some(wanted) = wanted {
            out.extend([" for ", &wanted.tag]);
        }
        let others = voices.iter().filter(|voice| {
            wanted.is_none_or(|it| locale::voice_speaks(voice, &it.tag, it.match_))
        });
        list(
            out,
            "; as `preferred` it would choose from ",
            others.filter_map(|voice| voice.id.as_deref()),
        )
    }

    fn whereabouts(&self, breach: Breach) -> &'static str {
        match breach {
            Breach::CloudRequired | Breach::CloudPrivacyRequired => "is not a cloud provider",
            Breach::LocalRequired | Breach::CloudForbidden | Breach::Offline => {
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
    let mut listed = [""; MOST_LISTED];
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
