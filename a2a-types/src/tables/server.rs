//! The constants of the server.

table! {
    /// What each holder may keep without drawing on the shared budget.
    number FREE_BYTES = { 2 << 10 };
    /// The size up to which a holder may draw on the pool, and on both reserves.
    number TINY_BYTES = { 16 << 10 };
    /// The size up to which a holder may draw on one reserve.
    number SMALL_BYTES = { 1 << 20 };
    /// A reserve is the budget divided by this, and comes on top of it.
    number RESERVE_DIVISOR = 8;
    /// The pool that tiny holders fill before they count is the budget divided by this.
    number POOL_DIVISOR = 4;
    /// What an open call takes of the budget beside its head and body, and a running turn too.
    number CALL_BYTES = { 8 << 10 };
    /// The connections that are not being answered may together weigh the budget divided by this.
    number WAITING_DIVISOR = 2;
    /// How many connections a listener takes before it weighs any, since weighing slows a call.
    number UNWEIGHED_CONNECTIONS = 256;
    /// What a waiting connection weighs beside its request's head.
    number CONNECTION_BYTES = { 6 << 10 };
    /// What each JSON value of a request takes of the budget, beside its text.
    number VALUE_BYTES = 40;
    /// How many values an object counts as, since it takes that much more memory.
    number VALUES_PER_OBJECT = 10;
    /// An answer counts for its size divided by this: it is held once, and a request several times.
    number ANSWER_DIVISOR = 2;
    /// The length from which a string in a large text is shared, not copied.
    number LONG_STRING_BYTES = 1024;
    /// The most characters in a request's strings beyond Latin-1, as a share of the budget.
    number WIDE_TEXT_PERCENT = 35;
    /// The lists of a message's request that the limit on parts bounds.
    list BOUNDED_LISTS = [
        "message.parts",
        "message.extensions",
        "message.referenceTaskIds",
        "configuration.acceptedOutputModes",
    ];
    /// How long an address with too many wrong credentials waits for the verdict on a new one.
    number GUESS_DELAY_MILLISECONDS = 250;
    /// How many accepted credentials are remembered, to spare them that wait.
    number REMEMBERED_CREDENTIALS = 1024;

    /// The address that a listener takes unless it is given one.
    text DEFAULT_HOST = "127.0.0.1";
    /// The port that a listener takes unless it is given one.
    number DEFAULT_PORT = 8000;
    /// The route that says whether a load balancer should send work here.
    text HEALTH_PATH = "/health";
    /// The route that says whether tasks are running, as AWS AgentCore asks.
    text PING_PATH = "/ping";
    /// The response headers that a listed origin's page may read.
    text EXPOSED_HEADERS = "A2A-Extensions, X-A2A-Extensions, Retry-After, WWW-Authenticate, ETag";
    /// How long a browser may keep the answer to a preflight request.
    number PREFLIGHT_MAX_AGE_SECONDS = 600;
    /// The media types that a request's body may have.
    list JSON_MEDIA_TYPES = ["application/json", "application/a2a+json"];
    /// The most bytes in a request's line and headers.
    number MAX_HEAD_BYTES = { 64 << 10 };
    /// The most headers in a request, which is hyper's bound too.
    number MAX_HEADERS = 100;
    /// The most characters in a JSON-RPC id, which every event of a stream repeats.
    number MAX_ID_CHARACTERS = 1024;
    /// How long a refused caller may go on sending its body, so that it gets to read the refusal.
    number DISCARD_SECONDS = 5;
    /// How long a cache may keep the card.
    number CARD_MAX_AGE_SECONDS = 300;
    /// The `Cache-Control` of a stream. Compressing one would hold its events back.
    text STREAM_CACHE_CONTROL = "no-store, no-transform";
    /// The size at which a stream stops gathering events for one write.
    number BATCH_BYTES = { 64 << 10 };
    /// The largest single write, so that a slow reader is not taken for a stalled one.
    number PIECE_BYTES = { 256 << 10 };
    /// For how many keep-alive periods a caller may read nothing before it loses its stream.
    number STALL_PERIODS = 4;
    /// At how many moments of a period idle streams are kept alive. Waking costs more than writing.
    number KEEP_ALIVE_MOMENTS = 32;
    /// How long a drained server lets its streams send their last events.
    number FLUSH_SECONDS = 1;
    /// How long a drained listener stays open, so that a busy connection is told to close, not cut.
    number LINGER_MILLISECONDS = 500;
    /// How long a closing listener waits for its connections.
    number CLOSE_SECONDS = 2;
    /// The `Retry-After` of a call that the server has no room for.
    number RETRY_AFTER_SECONDS = 1;
    /// How many callers a rate limiter holds before it first forgets the idle ones.
    number FIRST_SWEEP_CALLERS = 1024;

    /// A request names a host that a listener on loopback does not answer to.
    text FOREIGN_HOST = "To serve under this host name, set PUBLIC_URL or list it in ALLOWED_HOSTS";
    /// A request names no host.
    text MALFORMED_HOST = "The Host header is missing or malformed";
    /// A path cannot be decoded.
    text MALFORMED_PATH = "The path is not percent-encoded UTF-8";
    /// No route has this path.
    sentence no_route(card_path) = "No such route. The agent's card is at {card_path}";
    /// A body is over its limit.
    sentence body_too_large(limit) = "The request body is larger than {limit} bytes";
    /// A body has stopped arriving.
    sentence body_too_late(seconds) = "The request body did not arrive within {seconds} s";
    /// A caller left halfway through its body.
    text BODY_CUT_SHORT = "The connection closed before the body ended";
    /// A body is not declared as JSON.
    text WRONG_MEDIA_TYPE = "Content-Type must be application/json or application/a2a+json";
    /// A body is over the limit on nesting.
    sentence too_deep(limit) = "The request is nested deeper than {limit} levels";
    /// A body is over the limit on values.
    sentence too_many_values(limit) =
        "The request holds more than {limit} JSON values, counting each object as ten";
    /// A body has too much text that takes several bytes for each character.
    sentence too_much_wide_text(limit) =
        "The request holds more than {limit} characters in strings that go beyond Latin-1. Send such text as a file";
    /// A list is over the limit on parts.
    sentence too_many_entries(limit) = "must have at most {limit} entries";
    /// The budget has no room for a request.
    text NO_ROOM_FOR_REQUEST = "The agent has no room for a request of this size now";
    /// The budget has no room for an answer.
    text NO_ROOM_FOR_ANSWER = "The agent has no room for an answer of this size now";
    /// A body cannot be parsed.
    sentence not_json(cause) = "The body is not JSON: {cause}";
    /// The cause, when a number is too large for a double.
    text NUMBER_OUT_OF_RANGE = "a number is out of range";
    /// The cause, when a string is not Unicode.
    text LONE_SURROGATE = "a string holds half of a surrogate pair";
    /// The cause, when a JSON-RPC request has no body.
    text EMPTY_BODY = "it is empty";
    /// An HTTP+JSON body is JSON of another type.
    text BODY_NOT_OBJECT = "The body must be a JSON object";
    /// A JSON-RPC body is JSON of another type.
    text NOT_ONE_REQUEST = "A request is one JSON object; batches are not supported";
    /// A JSON-RPC id has the wrong type.
    text WRONG_ID = "id must be a string, a number or null";
    /// A JSON-RPC id is too long.
    text LONG_ID = "id must have at most 1024 characters";
    /// A JSON-RPC request names another version, or none.
    text WRONG_JSONRPC = "jsonrpc must be \"2.0\"";
    /// A JSON-RPC method has the wrong type.
    text WRONG_METHOD = "method must be a string";
    /// An operation's parameters have the wrong type.
    text PARAMS_NOT_OBJECT = "params must be an object";
    /// A request names a protocol version that is not served.
    sentence unsupported_version(versions) = "This interface speaks A2A {versions}";
    /// A method of the current version is called in the older one.
    sentence needs_version(method, version) = "{method} needs A2A-Version: {version}";
    /// A method of the older version is called in the current one.
    sentence renamed_method(version, method, name) = "In A2A {version}, {method} is {name}";

    /// A request has no credentials.
    sentence credentials_required(wanted) = "Authentication is required: send {wanted}";
    /// What to send for an API key.
    sentence api_key_hint(location, name) = "an API key in the {location} {name}";
    /// What to send for an HTTP authentication scheme.
    sentence authorization_hint(scheme) = "the header Authorization: {scheme}";
    /// What to send for mutual TLS.
    text CERTIFICATE_HINT = "a client certificate";
    /// A scheme's entry in `WWW-Authenticate`.
    sentence challenge(scheme) = "{scheme} realm=\"a2a\"";
    /// No verifier took a request's credentials.
    text CREDENTIALS_REFUSED = "The credentials were not accepted";
    /// An address is over its limit of wrong credentials.
    text TOO_MANY_FAILURES = "The credentials were not accepted, and too many have failed lately";
    /// RFC 6750's challenge for a token that was refused.
    text INVALID_TOKEN = "Bearer realm=\"a2a\", error=\"invalid_token\"";
    /// RFC 6750's challenge for a token that lacks a scope.
    sentence insufficient_scope(scopes) =
        "Bearer realm=\"a2a\", error=\"insufficient_scope\", scope=\"{scopes}\"";
    /// A caller lacks a scope.
    sentence scopes_required(scopes) = "These scopes are required: {scopes}";
    /// An anonymous caller asks for the extended card.
    text EXTENDED_CARD_NEEDS_CALLER = "The extended card needs authentication";
    /// A caller is over its rate.
    sentence over_rate(limit) = "The limit is {limit} requests a minute";
    /// The card lacks an operation's capability.
    sentence not_declared(operation) = "This agent's card does not offer {operation}";
    /// The service lacks an operation's method.
    sentence not_offered(operation) = "This agent does not offer {operation}";
    /// A required extension is not asked for.
    sentence extension_required(uri) = "A2A-Extensions must list {uri}";
    /// The service has failed to start.
    text NOT_READY = "The agent is not ready";
    /// The server is draining.
    text SHUTTING_DOWN = "The agent is shutting down";
    /// The server is at its limit of streams.
    sentence too_many_streams(limit) = "The agent is at its limit of {limit} open streams";
}
