//! Prints an answer as it comes, and cancels it from another task after five seconds.

use std::io::Write;
use std::time::Duration;

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let engine = nearside::Config::default().auto_download(true).build()?;
    let mut story = engine.stream_text("Tell a long story about a lighthouse.").await?;

    let cancellation = story.cancellation();
    tokio::spawn(async move {
        tokio::time::sleep(Duration::from_secs(5)).await;
        cancellation.cancel("that is long enough");
    });

    while let Some(piece) = story.next().await {
        match piece {
            Ok(text) => print!("{text}"),
            Err(error) if error.is_cancelled() => print!(" […]"),
            Err(error) => return Err(error.into()),
        }
        std::io::stdout().flush()?;
    }
    println!();
    Ok(())
}
