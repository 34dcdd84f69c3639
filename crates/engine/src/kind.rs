//! What a task kind tells the engine, and a valid request of any kind.

use std::any::Any;
use std::sync::Arc;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use nearside_contracts::{
    Locality, MediaInput, PrepareRequest, RouteTask, TaskKind, TaskOutput, TaskRequest,
};

use crate::attempt::{Delivery, Failure, Feed, RunState};
use crate::cancel::Cancellation;
use crate::error::Error;
use crate::host::{AudioOutput, Host};
use crate::limits::Limits;
use crate::media::{self, Media};
use crate::provider::TaskType;
use crate::queue::Ticket;
use crate::shared::Shared;
use crate::strings;
use crate::submission::Submission;
use crate::validation::{self, Issues};

/// One kind of task. A value holds what validation found out about one request, such as its compiled
/// schemas. The methods are in the order in which a run calls them.
pub(crate) trait Kind: Sized + Send + Sync + 'static {
    /// The request that providers get.
    type Request: TaskType;

    /// The kind that callers ask for and that providers declare. Only a shorthand has its own.
    const KIND: TaskKind = Self::Request::KIND;
    /// Whether its streams carry text, which a stream that ends early then reports as `partialText`.
    const STREAMS_TEXT: bool = false;
    /// Whether the outputs of two models can't be mixed, so that no fallback may change the model.
    const KEEPS_MODEL: bool = false;

    /// For a shorthand, the request that it stands for.
    fn expand(_request: &TaskRequest) -> Option<TaskRequest> {
        None
    }

    /// The request's recordings and images, by their JSON pointers. The engine bounds and decodes them.
    fn media(_request: &Self::Request) -> Vec<(String, &MediaInput)> {
        Vec::new()
    }

    /// The JSON pointer of a recording that the request leaves out, and that has to be attached.
    fn absent_media(_request: &Self::Request) -> Option<&'static str> {
        None
    }

    /// Whether `validate` may take long enough to need a thread. It should then heed `issues.cancellation`.
    fn is_slow_to_validate(_request: &Self::Request) -> bool {
        false
    }

    /// Adds the faults that the schema can't express. If there is any, the value is not used.
    fn validate(request: &Self::Request, limits: &Limits, issues: &mut Issues) -> Self;

    /// A place in the queue for what only one run may use at a time. No attempt starts out of turn.
    fn enqueue(_request: &Self::Request, _run: &RunState) -> Option<Ticket> {
        None
    }

    /// Refuses a request whose output the host has no service for. `own` is the request's own speaker.
    fn check_host(
        _request: &Self::Request,
        _host: &Host,
        _own: Option<&dyn AudioOutput>,
    ) -> impl Future<Output = Result<(), Error>> + Send {
        async { Ok(()) }
    }

    /// Says what a provider has to offer beyond the kind and its inputs. No content goes in here.
    fn require(_request: &Self::Request, _task: &mut RouteTask) {}

    /// The same, for preparing the kind's providers ahead of any request.
    fn require_for_preparation(_request: &PrepareRequest, _task: &mut RouteTask) {}

    /// For a kind that the providers of another serve: what the next of them is asked.
    fn delegate(&self, _request: &Self::Request) -> Option<TaskRequest> {
        None
    }

    /// Reads one provider's pieces to their end, checks them and passes them on.
    fn deliver(
        &self,
        request: &Self::Request,
        delivery: Delivery<'_, Self::Request>,
    ) -> impl Future<Output = Result<TaskOutput, Failure>> + Send;

    /// Whether the output so far should also be put to a later provider, which works at `locality`.
    /// Only a kind that does not commit can want that. `deliver` then merges the two.
    fn escalates_to(&self, _request: &Self::Request, _locality: Locality) -> bool {
        false
    }

    /// The last word on the output, once no more providers are asked. An error does not fall back.
    fn finish(&self, _request: &Self::Request, output: TaskOutput) -> Result<TaskOutput, Error> {
        Ok(output)
    }
}

/// A valid request of any kind.
pub(crate) struct Admitted {
    /// As the caller made it.
    pub(crate) request: Arc<TaskRequest>,
    /// As providers get it.
    pub(crate) expanded: Arc<TaskRequest>,
    pub(crate) inputs: Arc<[Media]>,
    /// Whether the last of the inputs came beside the request, and not in it.
    pub(crate) has_attachment: bool,
    /// What a provider has to offer.
    pub(crate) task: RouteTask,
    pub(crate) lookahead: usize,
    pub(crate) streams_text: bool,
    pub(crate) keeps_model: bool,
    pub(crate) kind: Box<dyn AnyKind>,
    /// The kind's value, for its own methods of `Attempt`.
    pub(crate) state: Arc<dyn Any + Send + Sync>,
}

impl Admitted {
    /// What the next attempt is asked.
    pub(crate) fn for_providers(&self) -> Arc<TaskRequest> {
        self.kind.delegate().map_or_else(|| Arc::clone(&self.expanded), Arc::new)
    }

    pub(crate) fn new<K: Kind>(
        Submission { request, attachment }: Submission,
        shared: &Shared,
        cancellation: Cancellation,
    ) -> Result<Self, Error> {
        let mut issues = validation::task_request(&request, shared)?;
        issues.cancellation = cancellation;
        let request = Arc::new(request);
        let expanded = K::expand(&request).map_or_else(|| Arc::clone(&request), Arc::new);
        let typed = typed::<K>(&expanded);
        let inputs = media::decode(K::media(typed), shared.limits.input_bytes);
        let inputs = inputs.map_err(|(pointer, fault)| issues.add(&pointer, fault));
        match (K::absent_media(typed), &attachment) {
            (Some(pointer), None) => issues.add(pointer, "the recording is missing"),
            (None, Some(_)) => {
                issues.add("", "the request has no place for the attached recording")
            }
            (Some(_), Some(_)) | (None, None) => {}
        }
        let state = Arc::new(K::validate(typed, &shared.limits, &mut issues));
        issues.finish()?;
        let has_attachment = attachment.is_some();
        let inputs: Arc<[Media]> = inputs
            .expect("a fault in the media is an issue")
            .into_iter()
            .chain(attachment)
            .collect();

        let mut task = route_task::<K>();
        let required = task.inputs.get_or_insert_default();
        for input in inputs.iter() {
            required.extend(Some(input.kind).filter(|kind| !required.contains(kind)));
        }
        K::require(typed, &mut task);
        let kind = Box::new(WithRequest(Arc::clone(&state), Arc::clone(&expanded)));
        let (lookahead, streams_text, keeps_model) =
            (K::Request::LOOKAHEAD, K::STREAMS_TEXT, K::KEEPS_MODEL);
        Ok(Self {
            has_attachment,
            request,
            expanded,
            inputs,
            task,
            lookahead,
            streams_text,
            keeps_model,
            kind,
            state,
        })
    }
}

/// What every request of a kind requires.
pub(crate) fn route_task<K: Kind>() -> RouteTask {
    RouteTask::new(strings::non_empty(K::KIND.as_str())).with_inputs(K::Request::INPUTS.to_vec())
}

fn typed<K: Kind>(request: &TaskRequest) -> &K::Request {
    K::Request::of(request).expect("a kind is given only its own requests")
}

/// The methods of [`Kind`] that a run calls, without their types.
pub(crate) trait AnyKind: Send + Sync {
    fn enqueue(&self, run: &RunState) -> Option<Ticket>;

    fn check_host<'a>(
        &'a self,
        host: &'a Host,
        own: Option<&'a dyn AudioOutput>,
    ) -> BoxFuture<'a, Result<(), Error>>;

    fn delegate(&self) -> Option<TaskRequest>;

    fn deliver<'a>(
        &'a self,
        run: &'a mut RunState,
        feed: &'a mut Feed,
    ) -> BoxFuture<'a, Result<TaskOutput, Failure>>;

    fn escalates_to(&self, locality: Locality) -> bool;

    fn finish(&self, output: TaskOutput) -> Result<TaskOutput, Error>;
}

struct WithRequest<K>(Arc<K>, Arc<TaskRequest>);

impl<K: Kind> AnyKind for WithRequest<K> {
    fn enqueue(&self, run: &RunState) -> Option<Ticket> {
        K::enqueue(typed::<K>(&self.1), run)
    }

    fn check_host<'a>(
        &'a self,
        host: &'a Host,
        own: Option<&'a dyn AudioOutput>,
    ) -> BoxFuture<'a, Result<(), Error>> {
        K::check_host(typed::<K>(&self.1), host, own).boxed()
    }

    fn deliver<'a>(
        &'a self,
        run: &'a mut RunState,
        feed: &'a mut Feed,
    ) -> BoxFuture<'a, Result<TaskOutput, Failure>> {
        self.0.deliver(typed::<K>(&self.1), Delivery::new(run, feed)).boxed()
    }

    fn delegate(&self) -> Option<TaskRequest> {
        self.0.delegate(typed::<K>(&self.1))
    }

    fn escalates_to(&self, locality: Locality) -> bool {
        self.0.escalates_to(typed::<K>(&self.1), locality)
    }

    fn finish(&self, output: TaskOutput) -> Result<TaskOutput, Error> {
        self.0.finish(typed::<K>(&self.1), output)
    }
}
