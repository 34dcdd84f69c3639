//! Decides which provider serves a task, and says why the others do not.
//!
//! Planning is a pure function: it does no I/O and reads no clock, and the order in which providers
//! with distinct ids are listed makes no difference. [`plan`] takes the whole input as one document.
//! A [`Query`] does the same for providers that are kept elsewhere, without copying them.
//!
//! ```
//! use nearside_contracts::{RejectionCode, RoutePlannerInput};
//!
//! let input: RoutePlannerInput = serde_json::from_str(r#"{
//!     "task": { "kind": "text_to_text" },
//!     "constraints": { "privacy": "local_required" },
//!     "preferences": {},
//!     "providers": [{
//!         "descriptor": {
//!             "id": "hosted", "type": "cloud", "transport": "http", "cancel": "hard", "tasks": ["text_to_text"],
//!             "supports": { "run": true, "streaming": true, "realtime": false, "tools": false,
//!                           "reasoningEvents": false, "structuredOutput": false, "multimodal": false }
//!         },
//!         "capabilities": { "available": true }
//!     }]
//! }"#)?;
//!
//! let plan = nearside_planner::plan(&input);
//! assert_eq!(plan.selected_provider_id, None);
//! assert_eq!(plan.rejected_providers[0].reasons[0].code, RejectionCode::PrivacyConstraint);
//! # Ok::<(), serde_json::Error>(())
//! ```

mod assessment;
mod checks;
mod criteria;
mod declared;
pub mod locale;
mod media;
mod messages;
mod offer;
mod plan;
mod policy;
mod privacy;
mod query;
mod rank;
mod rejection;
mod request;
mod similarity;
mod standing;
mod voices;

pub use media::media_type_satisfies;
pub use offer::{Offer, ProviderView};
pub use plan::plan;
pub use policy::{contradict, tightened};
pub use privacy::locality;
pub use query::Query;
pub use standing::Standing;
