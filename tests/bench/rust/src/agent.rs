//! Our echo agent. It is built without the peers, whose features would change our dependencies.

mod scripts;

use a2a_bindings::{Agent, Context, Message, Outcome, Stop, default_card};
use echo_a2a::echo::{self, EchoHandlers, Order, OrderContext};
use futures_util::StreamExt;

use crate::scripts::{chunks, count};

type Result = std::result::Result<(), Box<dyn std::error::Error>>;

#[tokio::main]
async fn main() -> Result {
    match std::env::args().nth(1).as_deref() {
        Some("ours") => plain().await,
        Some("typed") => typed().await,
        _ => Err("usage: bench-agent ours | typed".into()),
    }
}

async fn echo(message: Message, context: Context) -> Outcome {
    let text = message.parts[0].as_text();
    if let Some(mut chunks) = chunks(text) {
        while let Some(chunk) = chunks.next().await {
            context.chunk(chunk).await;
        }
        return Outcome::done();
    } else if let Some(count) = count("whole", text) {
        return Outcome::complete(Vec::from_iter((0..count).map(|index| format!("{index} "))));
    } else if text == Some("ask") {
        return Outcome::ask("Which?");
    }
    for index in 0..count("progress", text).unwrap_or(0) {
        context.progress(format!("Step {index}")).await;
    }
    Outcome::complete(message.parts)
}

async fn plain() -> Result {
    let agent = Agent::builder(default_card("echo")).anonymous_listing(true);
    Ok(agent.handler(echo)?.serve().await?)
}

struct Orders;

impl EchoHandlers for Orders {
    async fn order(&self, order: Order, _: OrderContext) -> std::result::Result<Order, Stop> {
        Ok(order)
    }
}

async fn typed() -> Result {
    Ok(echo::agent(Orders).build()?.serve().await?)
}
