//! gRPC's standard services: health and reflection.

use std::future::ready;
use std::iter;
use std::pin::pin;
use std::time::Duration;

use a2a_types::tables::grpc as table;
use base64::prelude::{BASE64_STANDARD, Engine};
use bytes::Bytes;
use futures_util::stream::BoxStream;
use futures_util::{StreamExt, TryStreamExt, stream};
use h2::RecvStream;
use http_body_util::StreamBody;
use hyper::body::Frame;
use prost_reflect::FileDescriptor;
use serde_json::{Value, json};
use tonic::{Code, Status, Streaming};

use super::exchange::{Responder, pieces};
use super::messages::framed;
use crate::core::protobuf::{BytesCodec, POOL, decode_value, encode};
use crate::server::pipeline::Pipeline;

/// Every method is served as a stream both ways, which on the wire is the same.
type Incoming = Streaming<Bytes>;
type Outgoing = BoxStream<'static, Result<Bytes, Status>>;

/// Answers any call but one of the protocol's.
pub async fn answer(
    pipeline: &Pipeline,
    path: &str,
    body: RecvStream,
    responder: &mut Responder,
) -> Result<(), Status> {
    let body = StreamBody::new(pieces(body).map_ok(Frame::data));
    let most = Some(table::UNCOUNTED_BYTES as usize);
    let requests = Streaming::new_request(BytesCodec, body, None, most);
    let mut answers = match path {
        table::HEALTH_CHECK => {
            responder
                .attend(pin!(check_health(pipeline, requests)))
                .await??
        }
        table::HEALTH_WATCH => watch_health(pipeline.clone(), requests).await?,
        _ if table::REFLECTION.contains(&path) => reflect(requests),
        _ => return Err(Status::unimplemented("There is no such method")),
    };
    responder.begin(iter::empty());
    while let Some(answer) = responder.attend(answers.try_next()).await?? {
        responder.room().await?;
        responder.send(framed(&answer))?;
    }
    Ok(())
}

async fn check_health(pipeline: &Pipeline, request: Incoming) -> Result<Outgoing, Status> {
    match health(pipeline, is_known(request).await?).await {
        "SERVICE_UNKNOWN" => Err(Status::not_found("")),
        status => Ok(stream::iter([report(status)]).boxed()),
    }
}

async fn watch_health(pipeline: Pipeline, request: Incoming) -> Result<Outgoing, Status> {
    let is_known = is_known(request).await?;
    Ok(Box::pin(async_stream::stream! {
        let mut told = "";
        loop {
            let status = health(&pipeline, is_known).await;
            if std::mem::replace(&mut told, status) != status {
                yield report(status);
            }
            tokio::time::sleep(Duration::from_secs(table::WATCH_SECONDS)).await;
        }
    }))
}

fn reflect(requests: Incoming) -> Outgoing {
    let answer = |data: Bytes| {
        let request = decode_value("grpc.reflection.v1.ServerReflectionRequest", &data)?;
        let mut answer = reflection(&request);
        answer["originalRequest"] = request;
        encode("grpc.reflection.v1.ServerReflectionResponse", &answer)
    };
    (requests.and_then(move |data| ready(answer(data).map_err(Status::invalid_argument)))).boxed()
}

async fn is_known(mut request: Incoming) -> Result<bool, Status> {
    let data = request.message().await?.unwrap_or_default();
    let json = decode_value("grpc.health.v1.HealthCheckRequest", &data)
        .map_err(Status::invalid_argument)?;
    Ok(json["service"].is_null() || json["service"] == table::SERVICES[0])
}

async fn health(pipeline: &Pipeline, is_known: bool) -> &'static str {
    if !is_known {
        "SERVICE_UNKNOWN"
    } else if pipeline.0.supervisor.healthy().await {
        "SERVING"
    } else {
        "NOT_SERVING"
    }
}

fn report(status: &str) -> Result<Bytes, Status> {
    let report = json!({ "status": status });
    encode("grpc.health.v1.HealthCheckResponse", &report).map_err(Status::internal)
}

fn reflection(request: &Value) -> Value {
    if request["listServices"].is_string() {
        let services = Vec::from_iter(table::SERVICES.iter().map(|name| json!({ "name": name })));
        return json!({ "listServicesResponse": { "service": services } });
    }
    let symbol = request["fileContainingSymbol"].as_str().unwrap_or_default();
    let mut files = Vec::from_iter(POOL.files().filter(|file| {
        request["fileByFilename"] == file.name()
            || symbol.starts_with(&format!("{}.", file.package_name()))
    }));
    let Some(first) = files.first().cloned() else {
        return json!({ "errorResponse": { "errorCode": Code::NotFound as i32 } });
    };
    files.extend(first.dependencies());
    let encoded = |file: &FileDescriptor| BASE64_STANDARD.encode(file.encode_to_vec());
    let files = Vec::from_iter(files.iter().map(encoded));
    json!({ "fileDescriptorResponse": { "fileDescriptorProto": files } })
}
