//! Lets the model call a function of the application's, and answer from its result.

use nearside::Toolbox;

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Order {
    /// The order's number.
    number: u32,
}

async fn order_status(order: Order) -> Result<&'static str, String> {
    match order.number {
        4711 => Ok("Shipped. It arrives on Thursday."),
        other => Err(format!("there is no order {other}")),
    }
}

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let engine = nearside::Config::default().auto_download(true).build()?;
    let toolbox = Toolbox::new()
        .tool("order_status", "Looks up the status of an order.", order_status)
        .max_rounds(3);

    let answer = engine.run_tools("When does my order 4711 arrive?", &toolbox).await?;
    println!("{}", answer.text);
    Ok(())
}
