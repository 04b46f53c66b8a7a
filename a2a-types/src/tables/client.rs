//! The constants of the client.

table! {
    /// Names this library in its requests, since some firewalls refuse a request with no name.
    text USER_AGENT = { concat!("a2a-bindings/", env!("CARGO_PKG_VERSION")) };

    /// The reasons of the errors with which an agent turns a request away before it starts on it.
    list REFUSALS = [
        "CONTENT_TYPE_NOT_SUPPORTED",
        "EXTENSION_SUPPORT_REQUIRED",
        "JSON_PARSE",
        "METHOD_NOT_FOUND",
        "PAYLOAD_TOO_LARGE",
        "PERMISSION_DENIED",
        "RATE_LIMITED",
        "UNAUTHENTICATED",
        "VERSION_NOT_SUPPORTED",
    ];
    /// The reasons of an agent's errors that may be gone a moment later.
    list TRANSIENT = ["RATE_LIMITED", "UNAVAILABLE"];
    /// The reasons with which an agent refuses a method of another protocol version.
    list WRONG_VERSION = ["INVALID_REQUEST", "METHOD_NOT_FOUND", "VERSION_NOT_SUPPORTED"];
    /// The reasons with which an agent refuses an operation that it does not have.
    list NOT_OFFERED = ["METHOD_NOT_FOUND", "UNSUPPORTED_OPERATION"];
    /// The HTTP statuses that say the same.
    list NOT_OFFERED_STATUSES = ["405", "406", "501"];
    /// Where agents publish their cards, below their own path or their origin.
    list CARD_PATHS = [crate::AGENT_CARD_PATH, crate::compat::LEGACY_CARD_PATH];
    /// A URL with one of these endings names the card itself.
    list CARD_ENDINGS = [".json", ".yaml", ".yml"];
    /// Parts of the media types of a stream that has one JSON text on each line.
    list JSON_LINES = ["ndjson", "jsonl", "json-lines"];
    /// The names of server-sent events that only keep a connection alive, whatever their data.
    list KEEP_ALIVE_EVENTS = ["ping", "heartbeat", "keepalive", "keep-alive"];

    /// The default timeout of a send that waits for its task.
    number SEND_TIMEOUT_MS = 3_600_000;
    /// The default silence after which a stream counts as broken.
    number IDLE_TIMEOUT_MS = 300_000;
    /// How long to wait for a finished stream to close, which keeps its connection usable.
    number CLOSE_TIMEOUT_MS = 1000;
    /// How long to wait for a connection.
    number CONNECT_TIMEOUT_MS = 10_000;
    /// How long an idle connection is kept. Common servers drop theirs after five seconds.
    number KEEP_ALIVE_MS = 4000;
    /// The default number of tries, the first included.
    number RETRY_ATTEMPTS = 5;
    /// The default wait before the second try.
    number RETRY_INITIAL_DELAY_MS = 250;
    /// The default longest wait between tries.
    number RETRY_MAX_DELAY_MS = 30_000;
    /// The wait before a poll is the retry policy's delay divided by this.
    number POLL_SPEEDUP = 8;
    /// Polling slows down no further after this many polls.
    number SLOWEST_POLL = 7;
    /// After this long with no answer, closed connections are noticed before one is used again.
    number PAUSE_MS = 2;
    /// How many characters of a failed response's body its error shows.
    number EXCERPT_CHARS = 200;
    /// A word this long in a header or a query is taken for a secret, and kept out of errors.
    number SECRET_CHARS = 8;
    /// How many of an artifact's latest parts an agent may send again after a snapshot.
    number SNAPSHOT_OVERLAP = 8;
    /// Bounds the interfaces that a card can make one call try.
    number MAX_ENDPOINTS = 4;
    /// The most redirects that one request follows.
    number MAX_REDIRECTS = 5;
    /// The most cards in a cache.
    number MAX_CACHED_CARDS = 128;
    /// How long a directory waits for a card or its registry. Every search waits for those due.
    number PROBE_TIMEOUT_MS = 5000;
    /// The most agents from a registry that a directory remembers.
    number MAX_REGISTERED = 1000;

    /// It does not repeat the URL, which may hold a secret.
    text NOT_A_PLAIN_URL = "Expected an http or https URL with no user name or password";
    /// Why an interface is passed over.
    text BINDING_NOT_IN_USE = "not the binding or version that this client is set to use";
    /// Why an interface is passed over.
    text LEGACY_NOT_ALLOWED = "A2A 0.3 is not allowed";
    /// A stream closed early.
    text STREAM_ENDED = "The stream ended before the task did";
    /// A secret would go to an origin that only the card names.
    sentence not_trusted(origin) = "Credentials and headers may not go to {origin} unless it is a trusted origin";
    /// Every interface was passed over.
    sentence no_interface(reasons) = "The card has no usable interface: {reasons}";
    /// Every place was tried.
    sentence no_card(reasons) = "Found no usable Agent Card: {reasons}";
    /// The card does not declare what an operation needs.
    sentence lacks_capability(operation, capability) = "{operation} needs the capability {capability}; the card lacks it";
    /// A request names another tenant than its interface.
    sentence other_tenant(declared, given) = "The interface serves the tenant '{declared}', not '{given}'";
    /// No escaping keeps servers and proxies from resolving such a value against the path.
    sentence not_a_segment(name, value) = "{name} cannot be '{value}' in a URL's path";
    /// It does not show the value, which may be a secret.
    sentence bad_header(name) = "The header {name} must be printable ASCII with no space at either end";
    /// A credential is given for a scheme that the card lacks.
    sentence no_scheme(name, names) = "The card has no security scheme {name}; it has {names}";
    /// A scheme has no place in a request, as mutual TLS has none.
    sentence scheme_takes_no_credential(name) = "The scheme {name} cannot take a credential";
    /// A call's time is up.
    sentence no_answer(seconds) = "No answer within {seconds} s";
    /// A connection could not be made, or broke.
    sentence connection_failed(origin, cause) = "The connection to {origin} failed ({cause})";
    /// A response is no success, and holds no error of the protocol.
    sentence http_status(source, status) = "{source} answered with HTTP status {status}";
    /// A redirect leaves the origin, changes the method, or is one too many.
    sentence bad_redirect(url, target) = "{url} redirects to {target}, where the request may not follow";
    /// A body is over its limit.
    sentence response_too_large(url, limit) = "The response from {url} is larger than {limit} bytes";
    /// An event is over its limit.
    sentence event_too_large(limit) = "An event is larger than {limit} bytes";
    /// Logged once for each set of repairs that an agent's answers need.
    sentence repaired(operation, origin, repairs) = "Repaired an answer to {operation} from {origin}: {repairs}";
    /// Stands for a task's or a context's id that the agent has not given yet.
    text UNKNOWN_ID = "unknown";
    /// A repair.
    text IRREGULAR_FORMS = "read older or irregular forms";
    /// A repair.
    sentence left_out(what) = "left out {what}";
    /// A repair.
    sentence filled_in(what) = "filled in {what}";
    /// A repair.
    sentence unwrapped(what) = "unwrapped {what}";
    /// A card has no address.
    text NO_ADDRESS = "it has neither `supportedInterfaces` nor a `url`";
    /// A card has its address under a key of its own.
    sentence likely_address(key) = "; `{key}` looks like its address, but A2A does not define that key";
    /// An answer cannot be read.
    sentence malformed(operation, cause) = "The answer to {operation} is malformed: {cause}";
}
