//! Gets an answer from the built-in model, which is downloaded on first use.

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let engine = nearside::Config::default().auto_download(true).build()?;
    println!("{}", engine.generate_text("What is the capital of France?").await?);
    Ok(())
}
