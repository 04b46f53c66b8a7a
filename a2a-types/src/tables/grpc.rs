//! The constants of the gRPC binding.

table! {
    /// The binding's name in a card.
    text BINDING = "GRPC";
    /// The protobuf package of the protocol's messages.
    text PACKAGE = "lf.a2a.v1";
    /// The name of the service within that package.
    text SERVICE = "A2AService";
    /// The services that reflection lists. The health service answers for the first, and for "".
    list SERVICES = ["lf.a2a.v1.A2AService", "grpc.health.v1.Health", "grpc.reflection.v1.ServerReflection"];
    /// The method that says whether a server is healthy.
    text HEALTH_CHECK = "/grpc.health.v1.Health/Check";
    /// The method that says so again at each change.
    text HEALTH_WATCH = "/grpc.health.v1.Health/Watch";
    /// The reflection method, in both versions that tools call.
    list REFLECTION = [
        "/grpc.reflection.v1.ServerReflection/ServerReflectionInfo",
        "/grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo",
    ];
    /// The trailer that holds an error as a `google.rpc.Status`.
    text STATUS_TRAILER = "grpc-status-details-bin";
    /// What the `@type` of an error's detail starts with.
    text TYPE_PREFIX = "type.googleapis.com/";
    /// The details that travel as themselves. Any other travels in a `google.protobuf.Struct`.
    list KNOWN_DETAILS = ["google.rpc.ErrorInfo", "google.rpc.BadRequest"];
    /// The name of each status, at the position of its code.
    list STATUSES = [
        "OK", "CANCELLED", "UNKNOWN", "INVALID_ARGUMENT", "DEADLINE_EXCEEDED", "NOT_FOUND",
        "ALREADY_EXISTS", "PERMISSION_DENIED", "RESOURCE_EXHAUSTED", "FAILED_PRECONDITION",
        "ABORTED", "OUT_OF_RANGE", "UNIMPLEMENTED", "INTERNAL", "UNAVAILABLE", "DATA_LOSS",
        "UNAUTHENTICATED",
    ];
    /// The reason of an error that gives none, at the position of its code. Where it is empty, the
    /// status may as well come from the gRPC library or a proxy, and proves nothing.
    list BARE_REASONS = [
        "", "", "", "INVALID_PARAMS", "", "TASK_NOT_FOUND", "INTERNAL_ERROR", "PERMISSION_DENIED",
        "", "UNSUPPORTED_OPERATION", "", "", "METHOD_NOT_FOUND", "", "", "INTERNAL_ERROR",
        "UNAUTHENTICATED",
    ];
    /// The protobuf fields that count as one JSON value: a `Value`, and the field of its kind.
    number FIELDS_PER_VALUE = 2;
    /// The largest message whose fields are not counted.
    number UNCOUNTED_BYTES = { 64 << 10 };
    /// What a control character adds to a text, since JSON writes it as six bytes.
    number ESCAPE_BYTES = 5;
    /// How often a request that is still arriving is looked at, where the library hides its size.
    number ARRIVAL_STEP_MS = 20;
    /// How long a client's connection may be silent before it is pinged. Servers allow five minutes.
    number PING_SECONDS = 360;
    /// The longest text in the `grpc-message` trailer. Peers refuse trailers over 8 KiB.
    number MAX_MESSAGE_CHARACTERS = 200;
    /// The largest error that is sent whole. Of a larger one, the reason and the start of its text go.
    number MAX_STATUS_BYTES = 4096;
    /// How often the health of a server that is watched is looked at.
    number WATCH_SECONDS = 1;
    /// An address in lower case: its scheme, host and port.
    text ADDRESS_PATTERN = r"^(?:(https?|grpcs?)://)?([\w.-]+|\[[0-9a-f:.]+\])(?::(\d{1,5}))?/?$";
    /// The hosts that are called without TLS, unless their URL asks for it.
    text LOOPBACK_PATTERN = r"^(?:localhost|127(?:\.\d+){3}|0\.0\.0\.0|\[::1\])$";
    /// Why a credential cannot be sent.
    text NO_QUERY = "The card wants a credential in a URL's query, and gRPC has none";
    /// Why an interface is not used.
    text NOT_SIGNED = "gRPC takes neither a signer nor the TLS settings of HTTP";
    /// The fault of an interface's address.
    text BAD_ADDRESS = "a gRPC address is host:port, or a URL with no path";
    /// The fault of a value that a `Struct`, which holds only doubles, would round.
    sentence inexact(value) = "The integer {value} is beyond 2^53 - 1, so gRPC cannot carry it exactly";
    /// The fault of bytes that are not the message they should be.
    sentence unreadable(name) = "The message is not a valid {name}, or is nested too deeply for protobuf";
    /// A caller has read nothing for too long.
    text ANSWER_NOT_READ = "The caller stopped reading, so the rest of the answer was dropped";
    /// The failure of a call that the agent did not explain.
    sentence failed(address, status, text) = "The gRPC call to {address} failed with {status}: {text}";
}
