//! The reasons for which a provider is rejected.

use nearside_contracts::{
    ControlRange, ControlRequirement, DeliveryRequirement, LocaleRequirement, ModelProfile,
    RejectionCode, TaskInputKind, VoiceRequirement,
};

use crate::privacy::Violation;

/// One reason, in more detail than its code on the wire.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Rejection<'a> {
    Task,
    Profile(&'a ModelProfile),
    Model(&'a str),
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
    VoicesBarred(Violation),
    VoicesUnprepared,
    Limit(Violation),
    Unprepared,
    Unavailable,
}

impl Rejection<'_> {
    pub(crate) fn code(self) -> RejectionCode {
        match self {
            Self::Task => RejectionCode::TaskNotSupported,
            Self::Profile(_) => RejectionCode::NotInModelProfile,
            Self::Model(_) => RejectionCode::OtherModel,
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
            Self::VoicesBarred(violation) | Self::Limit(violation) => match violation {
                Violation::LocalRequired | Violation::CloudPrivacyRequired => {
                    RejectionCode::PrivacyConstraint
                }
                Violation::CloudForbidden | Violation::CloudRequired => {
                    RejectionCode::CloudConstraint
                }
                Violation::Offline => RejectionCode::Offline,
            },
            Self::VoicesUnprepared | Self::Unprepared => RejectionCode::NotReady,
            Self::Unavailable => RejectionCode::CapabilityUnavailable,
        }
    }
}
