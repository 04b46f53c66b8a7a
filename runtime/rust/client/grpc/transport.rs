//! The transport of the gRPC binding.

use std::error::Error as StdError;
use std::net::IpAddr;
use std::time::Duration;

use a2a_types::tables::{client as client_table, grpc as table};
use a2a_types::{AgentInterface, EXTENSIONS_HEADER, Error, ErrorKind, Limits};
use a2a_types::{PROTOCOL_VERSION, StreamResponse, VERSION_HEADER, compat};
use bytes::Bytes;
use http::{HeaderMap, HeaderName, HeaderValue};
use tokio::sync::OnceCell;
use tokio::time::timeout;
use tonic::client::Grpc;
use tonic::metadata::MetadataMap;
use tonic::transport::{Channel, ClientTlsConfig, Endpoint};
use tonic::{Code, ConnectError, Extensions, Request, Status, Streaming};
use url::Url;

use super::GrpcTls;
use crate::client::{ClientCall, ClientError, ClientResponse, Events, Fault, Transport};
use crate::core::grpc_status::decode_status;
use crate::core::protobuf::{BytesCodec, decode, encode};

/// Carries calls to one address over gRPC.
pub struct GrpcTransport {
    target: String,
    tls: Option<ClientTlsConfig>,
    limits: Limits,
    channel: OnceCell<Channel>,
}

impl GrpcTransport {
    pub fn new(interface: &AgentInterface, tls: &GrpcTls, limits: Limits) -> Result<Self, String> {
        if compat::is_legacy_version(&interface.protocol_version) {
            return Err(client_table::BINDING_NOT_IN_USE.into());
        }
        let (target, is_plain) = parse(&interface.url).ok_or(table::BAD_ADDRESS)?;
        let tls = match tls {
            GrpcTls::With(settings) => Some(ClientTlsConfig::clone(settings)),
            GrpcTls::ByAddress if !is_plain => Some(ClientTlsConfig::new().with_native_roots()),
            _ => None,
        };
        Ok(Self {
            target,
            tls,
            limits,
            channel: OnceCell::new(),
        })
    }

    async fn channel(&self) -> Result<Channel, tonic::transport::Error> {
        let scheme = if self.tls.is_some() { "https" } else { "http" };
        let mut endpoint = Endpoint::from_shared(format!("{scheme}://{}", self.target))?
            .user_agent(client_table::USER_AGENT)?
            .http2_keep_alive_interval(Duration::from_secs(table::PING_SECONDS))
            .connect_timeout(Duration::from_millis(client_table::CONNECT_TIMEOUT_MS));
        if let Some(tls) = &self.tls {
            endpoint = endpoint.tls_config(tls.clone())?;
        }
        Ok(endpoint.connect_lazy())
    }

    /// On the wire, a unary answer is a stream of one.
    async fn open(&self, call: &ClientCall) -> Result<Streaming<Bytes>, ClientError> {
        let request = request(call).map_err(ClientError::not_run)?;
        let unreachable = |cause: tonic::transport::Error| {
            let text = table::failed(&self.target, "UNAVAILABLE", cause);
            ClientError::from(Fault::Transport(text)).not_run()
        };
        let channel = self.channel.get_or_try_init(|| self.channel()).await;
        let mut client = Grpc::new(channel.map_err(unreachable)?.clone())
            .max_decoding_message_size(self.limits.max_response_bytes as usize);
        client.ready().await.map_err(unreachable)?;
        let path = format!("/{}/{}", table::SERVICES[0], call.operation.name);
        let path = path.parse().expect("an operation's name is fit for a path");
        let answers = client.server_streaming(request, path, BytesCodec).await;
        let answers = answers.map_err(|status| failure(&self.target, status))?;
        Ok(answers.into_inner())
    }
}

impl Transport for GrpcTransport {
    async fn unary(&self, call: ClientCall) -> Result<ClientResponse, ClientError> {
        let mut answers = self.open(&call).await?;
        let failed = |status| failure(&self.target, status);
        let data = answers.message().await.map_err(failed)?;
        answers.trailers().await.map_err(failed)?;
        let data = data.ok_or(Error::from(ErrorKind::InvalidAgentResponse))?;
        let json = decode(call.operation.response, &data).map_err(malformed)?;
        ClientResponse::from_json(call.operation, &json).map_err(malformed)
    }

    async fn stream(&self, call: ClientCall) -> Result<Events, ClientError> {
        let (mut answers, target) = (self.open(&call).await?, self.target.clone());
        Ok(Box::pin(async_stream::try_stream! {
            // Until the first event, the call's own timeout applies.
            let mut next = answers.message().await;
            while let Some(data) = next.map_err(|status| failure(&target, status))? {
                let json = decode(call.operation.response, &data).map_err(malformed)?;
                yield StreamResponse::from_json(&json).map_err(malformed)?;
                let waited = timeout(call.idle_timeout, answers.message()).await;
                next = waited.map_err(|_| Fault::Timeout(call.idle_timeout))?;
            }
        }))
    }
}

/// The host and port of an address, and whether it is called without TLS.
fn parse(address: &str) -> Option<(String, bool)> {
    let scheme = (!address.contains("://")).then_some("grpc://");
    let url = Url::parse(&[scheme.unwrap_or_default(), address].concat()).ok()?;
    let is_bare = url.path().len() <= 1 && url.username().is_empty();
    let host = url.host_str().filter(|_| is_bare)?;
    let ip = host.trim_matches(['[', ']']).parse::<IpAddr>();
    let is_loopback =
        host == "localhost" || ip.is_ok_and(|ip| ip.is_loopback() || ip.is_unspecified());
    let is_plain = match url.scheme() {
        "http" => true,
        "grpc" => is_loopback,
        "https" | "grpcs" => false,
        _ => return None,
    };
    let port = url.port_or_known_default().unwrap_or(443);
    Some((format!("{host}:{port}"), is_plain))
}

fn request(call: &ClientCall) -> Result<Request<Bytes>, ClientError> {
    if !call.query.is_empty() {
        return Err(Fault::Credentials(table::NO_QUERY.into()).into());
    }
    let extensions = call.extensions.join(",");
    let own = [
        (VERSION_HEADER, PROTOCOL_VERSION),
        (EXTENSIONS_HEADER, &extensions),
    ];
    let given = (call.trace.iter().chain(&call.headers)).map(|(name, value)| (&**name, &**value));
    let own = own.into_iter().filter(|(_, it)| !it.is_empty());
    let mut headers = HeaderMap::new();
    for (name, value) in own.chain(given) {
        let (Ok(name), Ok(mut value)) = (HeaderName::try_from(name), HeaderValue::try_from(value))
        else {
            return Err(Fault::Credentials(client_table::bad_header(format!("{name:?}"))).into());
        };
        value.set_sensitive(true);
        headers.insert(name, value);
    }
    let data = encode(call.operation.request, &*call.request);
    let data = data.map_err(|fault| Error::new(ErrorKind::InvalidParams, fault))?;
    let metadata = MetadataMap::from_headers(headers);
    Ok(Request::from_parts(metadata, Extensions::new(), data))
}

fn malformed(cause: impl ToString) -> ClientError {
    ClientError::malformed(cause.to_string())
}

fn failure(target: &str, status: Status) -> ClientError {
    if let Some(mut error) = decode_status(&status) {
        let seconds =
            (status.metadata().get("retry-after")).and_then(|it| it.to_str().ok()?.parse().ok());
        error.retry_after = seconds.map(Duration::from_secs);
        let is_refusal = seconds.is_some() && error.kind == ErrorKind::Unavailable;
        return ClientError::from(error).not_run_if(is_refusal);
    }
    let name = table::STATUSES[status.code() as usize];
    let text = table::failed(target, name, status.message());
    if matches!(status.code(), Code::ResourceExhausted | Code::OutOfRange) {
        return Fault::TooLarge(text).into();
    }
    let mut causes = std::iter::successors(status.source(), |&cause| cause.source());
    ClientError::from(Fault::Transport(text)).not_run_if(causes.any(|it| it.is::<ConnectError>()))
}
