//! The members of a request that its schema allows and does not name.

use serde_json::Value;

use crate::{Extra, SpeechDelivery, SpeechRequest, TaskRequest};

/// A member that has no meaning in this version of the contract.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct UnknownMember<'a> {
    /// The JSON pointer of the object that has it.
    pub parent: String,
    /// Its key.
    pub name: &'a str,
    /// Its value.
    pub value: &'a Value,
}

impl UnknownMember<'_> {
    /// Its own JSON pointer.
    pub fn pointer(&self) -> String {
        format!("{}/{}", self.parent, self.name.replace('~', "~0").replace('/', "~1"))
    }
}

impl TaskRequest {
    /// Every member that the schema does not name, wherever it is. A chat's messages, tools and
    /// schemas are content, and have none.
    pub fn unknown_members(&self) -> impl Iterator<Item = UnknownMember<'_>> {
        let mut objects = Objects::default();
        match self {
            Self::TextToText(request) => {
                objects.add("", Some(&request.extra));
                objects.add("/task", Some(&request.task.extra));
            }
            Self::Chat(request) => {
                objects.add("", Some(&request.extra));
                objects.add("/task", Some(&request.task.extra));
            }
            Self::TextToSpeech(request) => objects.add_speech(request),
        }
        for (index, message) in self.messages().into_iter().flatten().enumerate() {
            objects.add(format_args!("/messages/{index}"), Some(&message.extra));
        }
        objects.add("/generation", self.generation().map(|it| &it.extra));
        objects.add("/constraints", self.constraints().map(|it| &it.extra));
        objects.add("/preferences", self.preferences().map(|it| &it.extra));
        objects.add("/telemetry", self.telemetry().map(|it| &it.extra));
        objects.0.into_iter().flat_map(|(parent, extra)| {
            extra.iter().map(move |(name, value)| UnknownMember {
                parent: parent.clone(),
                name,
                value,
            })
        })
    }
}

/// The objects that have unknown members, by their pointers.
#[derive(Default)]
struct Objects<'a>(Vec<(String, &'a Extra)>);

impl<'a> Objects<'a> {
    fn add(&mut self, pointer: impl ToString, extra: Option<&'a Extra>) {
        self.0.extend(extra.filter(|it| !it.is_empty()).map(|it| (pointer.to_string(), it)));
    }

    fn add_speech(
        &mut self,
        SpeechRequest { extra, task, speech, delivery, .. }: &'a SpeechRequest,
    ) {
        self.add("", Some(extra));
        self.add("/task", Some(&task.extra));
        self.add("/speech", Some(&speech.extra));
        self.add("/speech/voice", speech.voice.as_ref().map(|it| &it.extra));
        if let Some(controls) = &speech.controls {
            self.add("/speech/controls", Some(&controls.extra));
            self.add(
                "/speech/controls/speakingRate",
                controls.speaking_rate.as_ref().map(|it| &it.extra),
            );
            self.add("/speech/controls/pitch", controls.pitch.as_ref().map(|it| &it.extra));
        }
        match delivery {
            SpeechDelivery::Artifact(delivery) => self.add("/delivery", Some(&delivery.extra)),
            SpeechDelivery::Playback(delivery) => {
                self.add("/delivery", Some(&delivery.extra));
                if let Some(playback) = &delivery.playback {
                    self.add("/delivery/playback", Some(&playback.extra));
                    self.add(
                        "/delivery/playback/volume",
                        playback.volume.as_ref().map(|it| &it.extra),
                    );
                }
            }
        }
    }
}
