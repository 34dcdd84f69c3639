//! The server's and its engine's numbers, in Prometheus's text format. No label is a client's text.

use nearside_engine::{Activity, Engine};
use prometheus::core::Collector;
use prometheus::{
    HistogramOpts, HistogramVec, IntCounterVec, IntGaugeVec, Opts, Registry, TextEncoder,
};

use crate::log::LogEntry;

const VALID: &str = "the metrics' names and labels are valid and distinct";
/// From a refusal to a long recording, in seconds.
const BUCKETS: [f64; 12] = [0.005, 0.025, 0.1, 0.25, 0.5, 1.0, 2.5, 5.0, 10.0, 30.0, 120.0, 600.0];

/// A name, what it means, and its value for a provider.
type PerProvider = (&'static str, &'static str, fn(&Activity) -> u64);

const GAUGES: [PerProvider; 2] = [
    ("attempts_in_progress", "Requests that a provider is at, queued ones included.", |it| {
        it.attempts
    }),
    ("queued_requests", "Requests that wait for their turn at a model.", |it| it.queued),
];
const COUNTERS: [PerProvider; 5] = [
    ("fallbacks_total", "Runs that went on to another provider after this one failed.", |it| {
        it.fallbacks
    }),
    ("input_tokens_total", "Tokens of the prompts that a provider answered.", |it| it.input_tokens),
    ("output_tokens_total", "Tokens of a provider's answers.", |it| it.output_tokens),
    ("transfers_total", "Times that a request's data was sent off the device.", |it| it.transfers),
    ("transferred_bytes_total", "Bytes that were sent off the device.", |it| it.transferred_bytes),
];

pub(crate) struct Metrics {
    requests: IntCounterVec,
    durations: HistogramVec,
}

impl Metrics {
    pub(crate) fn new() -> Self {
        let requests = Opts::new("requests_total", "Requests that have ended.");
        let durations = HistogramOpts::new(
            "request_duration_seconds",
            "From a request's headers to its reply's end.",
        );
        let labels = ["route", "status", "provider", "locality", "error"];
        Self {
            requests: IntCounterVec::new(requests, &labels).expect(VALID),
            durations: HistogramVec::new(durations.buckets(BUCKETS.into()), &["route"])
                .expect(VALID),
        }
    }

    pub(crate) fn observe(&self, entry: &LogEntry) {
        let route = entry.route.as_deref().unwrap_or_default();
        let labels = [
            route,
            entry.status.as_ref().map_or("", |status| status.as_str()),
            entry.provider_id.as_deref().unwrap_or_default(),
            entry.locality.map_or("", |locality| locality.as_str()),
            entry.error.unwrap_or_default(),
        ];
        self.requests.with_label_values(&labels).inc();
        self.durations.with_label_values(&[route]).observe(entry.duration.as_secs_f64());
    }

    pub(crate) fn render(&self, engine: &Engine) -> String {
        let registry = Registry::new_custom(Some("nearside".to_owned()), None).expect(VALID);
        let register = |metric: Box<dyn Collector>| registry.register(metric).expect(VALID);
        register(Box::new(self.requests.clone()));
        register(Box::new(self.durations.clone()));
        // The engine keeps these, so they are copied anew each time.
        let providers = Vec::from_iter(engine.activity());
        for (name, help, value) in GAUGES {
            let gauge = IntGaugeVec::new(Opts::new(name, help), &["provider"]).expect(VALID);
            for it in &providers {
                gauge.with_label_values(&[it.provider_id.as_str()]).set(value(it) as i64);
            }
            register(Box::new(gauge));
        }
        for (name, help, value) in COUNTERS {
            let counter = IntCounterVec::new(Opts::new(name, help), &["provider"]).expect(VALID);
            for it in &providers {
                counter.with_label_values(&[it.provider_id.as_str()]).inc_by(value(it));
            }
            register(Box::new(counter));
        }
        TextEncoder::new().encode_to_string(&registry.gather()).expect(VALID)
    }
}
