//! What only Rust shows of serving on a port: its patience with slow peers.

use std::future::pending;
use std::time::Duration;

use a2a_bindings::{Agent, Client, Limits, Message};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::time::{sleep, timeout};

/// More than the buffers of two sockets hold.
const LARGE_BYTES: usize = 32 << 20;

/// Serves an agent that works as long on each message as `work` says, and gives its address.
async fn serve(request_timeout_seconds: u64, work: Duration) -> String {
    let limits = Limits {
        request_timeout_seconds,
        ..Limits::default()
    };
    let handler = move |message: Message, _| async move {
        sleep(work).await;
        (message.text() == "large").then(|| "x".repeat(LARGE_BYTES))
    };
    let agent = Agent::builder("test")
        .limits(limits)
        .handler(handler)
        .unwrap();
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = listener.local_addr().unwrap().to_string();
    tokio::spawn(async move { agent.serve_on(listener, pending()).await });
    address
}

#[tokio::test]
async fn a_connection_that_sends_no_complete_headers_is_closed() {
    let address = serve(1, Duration::ZERO).await;
    let health = "GET /health HTTP/1.1\r\nHost: localhost\r\n\r\n";
    let wait_for_close = async |sent: &str| {
        let mut connection = TcpStream::connect(&address).await.unwrap();
        connection.write_all(sent.as_bytes()).await.unwrap();
        let mut answer = String::new();
        let reading = timeout(
            Duration::from_secs(30),
            connection.read_to_string(&mut answer),
        );
        reading.await.expect("the server closes it").unwrap();
        answer
    };
    let (silent, halfway, idle) = tokio::join!(
        wait_for_close(""),
        wait_for_close(&health[..30]),
        wait_for_close(health)
    );
    assert_eq!((&*silent, &*halfway), ("", ""));
    assert!(idle.starts_with("HTTP/1.1 200"), "{idle}");
}

#[tokio::test]
async fn a_connection_that_stops_reading_its_answer_is_closed() {
    let body = r#"{"message": {"messageId": "m", "role": 1, "parts": [{"text": "large"}]}}"#;
    let head = "POST /message:send HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json";
    let request = format!("{head}\r\nContent-Length: {}\r\n\r\n{body}", body.len());
    let mut connection = TcpStream::connect(serve(1, Duration::ZERO).await)
        .await
        .unwrap();
    connection.write_all(request.as_bytes()).await.unwrap();

    let mut status = [0; 12];
    connection.read_exact(&mut status).await.unwrap();
    assert_eq!(&status, b"HTTP/1.1 200");
    sleep(Duration::from_secs(3)).await;
    let rest = connection.read_to_end(&mut Vec::new()).await.unwrap();
    assert!(rest < LARGE_BYTES, "{rest}");
}

#[tokio::test]
async fn the_deadline_spares_a_slow_answer_and_may_be_as_far_off_as_any() {
    for (seconds, work) in [(1, Duration::from_millis(1500)), (u64::MAX, Duration::ZERO)] {
        let client = Client::connect(format!("http://{}", serve(seconds, work).await)).await;
        client.unwrap().send("hi").await.unwrap();
    }
}
