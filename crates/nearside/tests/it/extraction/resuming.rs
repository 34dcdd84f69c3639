use std::path::PathBuf;

use nearside::extraction::{Encoder, OutputError, OutputFile, OutputFormat, Sources};
use serde_json::{Value, json};
use tempfile::TempDir;

use super::support::{Repeater, object, request};

/// A folder of documents, with the output among them.
struct Job {
    folder: TempDir,
    schema: Value,
    format: OutputFormat,
}

impl Job {
    fn new(format: OutputFormat) -> Self {
        let schema = json!({"type": "array", "items": {"type": "string", "x-free": true}});
        let job = Self { folder: tempfile::tempdir().unwrap(), schema, format };
        job.write("a", r#"=> ["one\n\"two\"", "three"]"#);
        job.write("c", r#"=> ["four"]"#);
        job
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        std::fs::write(self.path(name), content).unwrap();
    }

    fn output(&self) -> Vec<u8> {
        std::fs::read(self.path("out")).unwrap()
    }

    /// How many documents the model was asked about, and how many had their earlier rows dropped.
    async fn run(&self) -> Result<(usize, usize), OutputError> {
        let (sources, model) = (Sources::new([self.folder.path()]), Repeater::default());
        let encoder = Encoder::new(self.format, &object(&self.schema));
        let mut file =
            OutputFile::resume(self.path("out"), encoder, &request(&self.schema), "", &sources)?;
        let mut records = model.extractor(&self.schema).records(file.pending(sources));
        while let Some(record) = records.next().await {
            file.write(&record)?;
        }
        let dropped = file.finish()?;
        Ok((model.texts.lock().unwrap().len(), dropped))
    }
}

const FORMATS: [OutputFormat; 2] = [OutputFormat::Csv, OutputFormat::JsonLines];

#[tokio::test]
async fn a_run_that_stopped_at_any_byte_ends_with_the_same_file() {
    for job in FORMATS.map(Job::new) {
        assert_eq!(job.run().await.unwrap(), (2, 0));
        let whole = job.output();
        let last_row =
            whole[..whole.len() - 1].iter().rposition(|byte| *byte == b'\n').unwrap() + 1;
        for length in 0..=whole.len() {
            job.write("out", &whole[..length]);
            let left = usize::from(length < whole.len()) + usize::from(length < last_row);
            assert_eq!(job.run().await.unwrap(), (left, 0), "{length}");
            assert_eq!(job.output(), whole, "{length}");
        }
        // The journal's last line is torn, and so the row that it tells of was never written.
        job.write("out", "");
        job.run().await.unwrap();
        let journal = std::fs::read(job.path(".out.nearside")).unwrap();
        job.write(".out.nearside", &journal[..journal.len() - 9]);
        job.write("out", &whole[..last_row]);
        assert_eq!([job.run().await.unwrap(), job.run().await.unwrap()], [(1, 0), (0, 0)]);
        assert_eq!(job.output(), whole);
    }
}

#[tokio::test]
async fn new_changed_and_failed_documents_are_run_and_take_their_places() {
    for job in FORMATS.map(Job::new) {
        job.run().await.unwrap();
        job.write("b", "this fails");
        assert_eq!([job.run().await.unwrap(), job.run().await.unwrap()], [(1, 0), (1, 0)]);
        job.write("a", r#"=> ["five"]"#);
        job.write("b", r#"=> ["six"]"#);
        assert_eq!(job.run().await.unwrap(), (2, 1));
        let resumed = job.output();
        std::fs::remove_file(job.path("out")).unwrap();
        assert_eq!(job.run().await.unwrap(), (3, 0));
        assert_eq!(resumed, job.output());
    }
}

#[tokio::test]
async fn a_file_that_would_lose_or_mix_rows_is_refused_and_left_alone() {
    fn edit(job: &Job, from: &str, to: &str) {
        job.write("out", String::from_utf8(job.output()).unwrap().replace(from, to));
    }
    type Change = fn(&mut Job);
    let changes: [(Change, &str); 6] = [
        (|job| job.schema["items"]["description"] = "Words".into(), "another schema"),
        (|job| job.format = OutputFormat::Tsv, "another schema"),
        (|job| edit(job, "four", "FOUR"), "edited since it was written, first in row 4"),
        (|job| edit(job, "three", "3\""), "edited since it was written, first in row 3"),
        (
            |job| std::fs::remove_file(job.path("c")).unwrap(),
            "not among the inputs, first in row 4",
        ),
        (|job| std::fs::remove_file(job.path(".out.nearside")).unwrap(), "one of the inputs"),
    ];
    for (change, cause) in changes {
        let mut job = Job::new(OutputFormat::Csv);
        job.run().await.unwrap();
        change(&mut job);
        let before = job.output();
        let error = job.run().await.unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
        assert_eq!(job.output(), before);
    }
}

/// A child process has copies of all open files until it has started, and with them their locks.
#[cfg(unix)]
#[tokio::test]
async fn a_file_is_free_after_a_run_though_the_program_starts_others_meanwhile() {
    let start = || (0..300).for_each(|_| drop(std::process::Command::new("true").status()));
    let (job, starter) = (Job::new(OutputFormat::Csv), std::thread::spawn(start));
    while !starter.is_finished() {
        job.run().await.unwrap();
    }
}
