//! The causes for which a provider is turned away.

use nearside_contracts::{
    ControlRange, ControlRequirement, DeliveryRequirement, LocaleRequirement, ModelProfile,
    RejectionCode, TaskInputKind, VoiceRequirement,
};

use crate::privacy::Breach;

/// One cause, more finely told apart than its code on the wire.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Objection<'a> {
    Task,
    Profile(&'a ModelProfile),
    Input(TaskInputKind),
    Tools,
    StructuredOutput,
    Run,
    Stream,
    Prepare,
    StreamingOff,
    Delivery(&'a DeliveryRequirement),
    Format(&'a DeliveryRequirement),
    Locale(&'a LocaleRequirement),
    Voice(&'a VoiceRequirement),
    NoControl(&'a ControlRequirement),
    ControlRange(&'a ControlRequirement, &'a ControlRange),
    /// Every voice that would do needs the network.
    VoicesBarred(Breach),
    VoicesUnprepared,
    Limit(Breach),
    Unprepared,
    Unavailable,
}

impl Objection<'_> {
    pub(crate) fn code(self) -> RejectionCode {
        match self {
            Self::Task => RejectionCode::TaskNotSupported,
            Self::Profile(_) => RejectionCode::NotInModelProfile,
            Self::Input(_) => RejectionCode::InputNotSupported,
            Self::Tools => RejectionCode::ToolsNotSupported,
            Self::StructuredOutput => RejectionCode::StructuredOutputNotSupported,
            Self::Run => RejectionCode::RunNotSupported,
            Self::Stream => RejectionCode::StreamingNotSupported,
            Self::Prepare => RejectionCode::PrepareNotSupported,
            Self::StreamingOff => RejectionCode::StreamingUnavailable,
            Self::Delivery(_) => RejectionCode::OutputDeliveryNotSupported,
            Self::Format(_) => RejectionCode::OutputFormatNotSupported,
            Self::Locale(_) => RejectionCode::LocaleNotSupported,
            Self::Voice(_) => RejectionCode::VoiceNotAvailable,
            Self::NoControl(_) => RejectionCode::SpeechControlUnsupported,
            Self::ControlRange(..) => RejectionCode::SpeechControlOutOfRange,
            Self::VoicesBarred(breach) | Self::Limit(breach) => match breach {
                Breach::LocalRequired | Breach::CloudPrivacyRequired => {
                    RejectionCode::PrivacyConstraint
                }
                Breach::CloudForbidden | Breach::CloudRequired => RejectionCode::CloudConstraint,
                Breach::Offline => RejectionCode::Offline,
            },
            Self::VoicesUnprepared | Self::Unprepared => RejectionCode::NotReady,
            Self::Unavailable => RejectionCode::CapabilityUnavailable,
        }
    }
}
