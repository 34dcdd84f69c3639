//! Telling a person what is being downloaded, and which providers failed on the way.

use indicatif::{DecimalBytes, ProgressBar, ProgressFinish, ProgressStyle};
use nearside::contracts::{DiagnosticPayload, NonEmptyString, PreparationProgress, StreamEvent};

use crate::output;

const BAR: &str = "{wide_bar} {decimal_bytes}/{decimal_total_bytes} {decimal_bytes_per_sec} {eta}";

#[derive(Default)]
pub(crate) struct Progress {
    download: Option<Download>,
}

struct Download {
    source: Option<NonEmptyString>,
    has_size: bool,
    has_waited: bool,
    /// Draws itself only on a terminal, and is wiped when dropped.
    bar: ProgressBar,
}

impl Progress {
    pub(crate) fn show(&mut self, event: &StreamEvent) {
        if let StreamEvent::PreparationProgress(event) = event {
            return self.preparation(&event.payload);
        }
        self.download = None;
        if let StreamEvent::Diagnostic(event) = event
            && let Ok(failure) = DiagnosticPayload::try_from(&event.payload)
        {
            let cause = output::cell(failure.message);
            output::warning(format_args!(
                "{} failed, so the next is tried: {cause}",
                failure.provider_id
            ));
        }
    }

    fn preparation(&mut self, progress: &PreparationProgress) {
        let Some(completed) = progress.completed_bytes else {
            if self.download.take().is_some() {
                output::status(format_args!("Getting {} ready", progress.provider_id));
            }
            return;
        };
        self.download.take_if(|download| download.source != progress.source);
        let download = self.download.get_or_insert_with(|| Download::announce(progress));
        if let Some(total) = progress.total_bytes {
            if !std::mem::replace(&mut download.has_size, true) {
                download.bar.suspend(|| {
                    output::status(format_args!("The download is {}", DecimalBytes(total)))
                });
            }
            download.bar.set_length(total);
        }
        if progress.waiting == Some(true) && !std::mem::replace(&mut download.has_waited, true) {
            download
                .bar
                .suspend(|| output::status("Waiting for another process, which is downloading it"));
        }
        download.bar.set_position(completed);
    }
}

impl Download {
    fn announce(progress: &PreparationProgress) -> Self {
        let source = progress.source.as_ref().unwrap_or(&progress.provider_id);
        let size = progress.total_bytes.map(|bytes| format!(" ({})", DecimalBytes(bytes)));
        let location = progress.location.as_ref().map(|folder| format!(" to {folder}"));
        output::status(format_args!(
            "Downloading {source}{}{}",
            size.unwrap_or_default(),
            location.unwrap_or_default()
        ));
        let style = ProgressStyle::with_template(BAR).expect("the template is valid");
        let bar = ProgressBar::no_length().with_style(style).with_finish(ProgressFinish::AndClear);
        Self {
            source: progress.source.clone(),
            has_size: progress.total_bytes.is_some(),
            has_waited: false,
            bar,
        }
    }
}
