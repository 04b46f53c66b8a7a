//! Times one client, and prints CPU-seconds per call.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use a2a_bindings::{Client, Message, Part, Role, SendMessageResponse, TaskState};
use a2a_client::{A2AClient, Transport, jsonrpc::JsonRpcTransport, rest::RestTransport};
use cpu_time::ProcessTime;
use echo_a2a::echo::{EchoClient, Order};
use futures_util::TryStreamExt;
use futures_util::future::try_join_all;
use serde::Deserialize;
use serde_json::{Value, from_value};

use crate::Result;

#[derive(Deserialize)]
pub struct Job {
    client: String,
    url: String,
    binding: String,
    parts: PathBuf,
    streaming: bool,
    concurrency: usize,
    seconds: f64,
}

#[tokio::main(flavor = "current_thread")]
pub async fn time(job: Job) -> Result {
    let parts: Value = serde_json::from_slice(&std::fs::read(&job.parts)?)?;
    let (http, url) = (a2a_client::default_reqwest_client(None)?, job.url.clone());
    match (job.client.as_str(), job.binding.as_str()) {
        ("ours", _) => ours(&job, from_value(parts)?).await,
        ("typed", _) => typed(&job, from_value(parts[0]["data"].clone())?).await,
        (_, "JSONRPC") => peer(&job, JsonRpcTransport::new(http, url), from_value(parts)?).await,
        _ => peer(&job, RestTransport::new(http, url), from_value(parts)?).await,
    }
}

async fn ours(job: &Job, parts: Vec<Part>) -> Result {
    let client = Client::builder()
        .binding(&job.binding)
        .connect(&job.url)
        .await?;
    measure(job, async || {
        let message = Message::new(Role::User, parts.clone());
        let state = if job.streaming {
            let events = client.send_streaming_message(message).await?;
            let last_state = async |_, event: a2a_bindings::StreamResponse| {
                Ok(event.status().map(|status| status.state))
            };
            events.try_fold(None, last_state).await?
        } else if let SendMessageResponse::Task(task) = client.send_message(message).await? {
            Some(task.status.state)
        } else {
            None
        };
        Ok(state == Some(TaskState::Completed))
    })
    .await
}

async fn typed(job: &Job, order: Order) -> Result {
    let client = EchoClient::connect(&job.url).await?;
    let call = async || Ok(client.order(order.clone()).await?.customer == order.customer);
    measure(job, call).await
}

async fn peer(job: &Job, transport: impl Transport, parts: Vec<a2a::Part>) -> Result {
    let client = A2AClient::new(transport);
    measure(job, async || {
        let request = a2a::SendMessageRequest {
            message: a2a::Message::new(a2a::Role::User, parts.clone()),
            configuration: None,
            metadata: None,
            tenant: None,
        };
        let state = if job.streaming {
            let events = client.send_streaming_message(&request).await?;
            let last_state = async |_, event| match event {
                a2a::StreamResponse::Task(task) => Ok(Some(task.status.state)),
                a2a::StreamResponse::StatusUpdate(update) => Ok(Some(update.status.state)),
                _ => Ok(None),
            };
            events.try_fold(None, last_state).await?
        } else if let a2a::SendMessageResponse::Task(task) = client.send_message(&request).await? {
            Some(task.status.state)
        } else {
            None
        };
        Ok(state == Some(a2a::TaskState::Completed))
    })
    .await
}

async fn measure(job: &Job, call: impl AsyncFn() -> Result<bool>) -> Result {
    call().await?;
    let deadline = Instant::now() + Duration::from_secs_f64(job.seconds);
    let started = ProcessTime::now();
    let repeat = async |_| -> Result<f64> {
        let mut calls = 0.0;
        while Instant::now() < deadline {
            assert!(call().await?, "the task did not complete");
            calls += 1.0;
        }
        Ok(calls)
    };
    let calls = try_join_all((0..job.concurrency).map(repeat)).await?;
    println!(
        "{}",
        started.elapsed().as_secs_f64() / calls.iter().sum::<f64>()
    );
    Ok(())
}
