//! Reads a mail into a type of the application's own, and keeps the mail on the device.

use nearside::contracts::Privacy;

#[derive(Debug, serde::Deserialize, schemars::JsonSchema)]
struct Booking {
    /// The guest's full name.
    guest: String,
    nights: u8,
    breakfast: bool,
    /// The guest's telephone number.
    phone: Option<String>,
}

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let engine = nearside::Config::default().auto_download(true).build()?;
    let mail = "I would like a room for 3 nights, with breakfast. Regards, Ada Lovelace";

    let private = engine.options().privacy(Privacy::LocalRequired);
    let Booking { guest, nights, breakfast, phone } = private.extract(mail).await?;
    println!("{guest}, {nights}, {breakfast}, {phone:?}"); // Ada Lovelace, 3, true, None
    Ok(())
}
