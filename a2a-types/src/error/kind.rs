//! The table of errors.

struct Row {
    name: &'static str,
    code: i64,
    http_status: u16,
    grpc_status: &'static str,
    reason: &'static str,
    message: &'static str,
    description: &'static str,
}

macro_rules! error_kinds {
    ($(
        $(#[doc = $doc:literal])+
        $kind:ident(
            $name:literal, $code:literal, $http:literal, $grpc:ident, $reason:ident,
            $message:literal
        );
    )+) => {
        /// What went wrong, with its form in each binding.
        ///
        /// ```
        /// use a2a_types::ErrorKind;
        ///
        /// let kind = ErrorKind::from_code(-32001);
        /// assert_eq!((kind, kind.http_status()), (ErrorKind::TaskNotFound, 404));
        /// ```
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum ErrorKind {
            $($(#[doc = $doc])+ $kind,)+
            /// A peer's error that is not in the table, with its JSON-RPC code or HTTP status.
            Other(i64),
        }

        impl ErrorKind {
            /// Every row of the table.
            pub const ALL: &'static [Self] = &[$(Self::$kind),+];

            const fn row(self) -> Row {
                match self {
                    $(Self::$kind => Row {
                        name: $name,
                        code: $code,
                        http_status: $http,
                        grpc_status: stringify!($grpc),
                        reason: stringify!($reason),
                        message: $message,
                        description: concat!($($doc),+).trim_ascii(),
                    },)+
                    Self::Other(code) => Row {
                        name: "A2AError",
                        code,
                        http_status: if matches!(code, 400..600) { code as u16 } else { 500 },
                        grpc_status: "UNKNOWN",
                        reason: "UNKNOWN",
                        message: "Unknown error",
                        description: "A peer's error that is not in the table.",
                    },
                }
            }
        }
    };
}

error_kinds! {
    /// The task does not exist, or the caller may not see it.
    TaskNotFound("TaskNotFoundError", -32001, 404, NOT_FOUND, TASK_NOT_FOUND,
        "Task not found");
    /// The task is past the point where it can be stopped.
    TaskNotCancelable("TaskNotCancelableError", -32002, 400, FAILED_PRECONDITION,
        TASK_NOT_CANCELABLE, "Task cannot be canceled");
    /// The agent does not send updates to webhooks.
    PushNotificationNotSupported("PushNotificationNotSupportedError", -32003, 400,
        FAILED_PRECONDITION, PUSH_NOTIFICATION_NOT_SUPPORTED, "Push notifications are not supported");
    /// The agent does not offer the operation, or not for a task in this state.
    UnsupportedOperation("UnsupportedOperationError", -32004, 400, FAILED_PRECONDITION,
        UNSUPPORTED_OPERATION, "This operation is not supported");
    /// The agent cannot take or produce a media type that the request names.
    ContentTypeNotSupported("ContentTypeNotSupportedError", -32005, 400, INVALID_ARGUMENT,
        CONTENT_TYPE_NOT_SUPPORTED, "Content type is not supported");
    /// The agent's answer breaks the protocol.
    InvalidAgentResponse("InvalidAgentResponseError", -32006, 500, INTERNAL, INVALID_AGENT_RESPONSE,
        "Invalid agent response");
    /// The agent declares an extended card but has none.
    ExtendedAgentCardNotConfigured("ExtendedAgentCardNotConfiguredError", -32007, 400,
        FAILED_PRECONDITION, EXTENDED_AGENT_CARD_NOT_CONFIGURED,
        "No extended agent card is configured");
    /// The agent requires an extension that the client did not ask for.
    ExtensionSupportRequired("ExtensionSupportRequiredError", -32008, 400, FAILED_PRECONDITION,
        EXTENSION_SUPPORT_REQUIRED, "A required extension was not requested");
    /// The agent does not speak the protocol version of the request.
    VersionNotSupported("VersionNotSupportedError", -32009, 400, FAILED_PRECONDITION,
        VERSION_NOT_SUPPORTED, "Protocol version is not supported");

    /// The request's body is not JSON.
    JsonParse("JSONParseError", -32700, 400, INVALID_ARGUMENT, JSON_PARSE,
        "Invalid JSON payload");
    /// The request is JSON, but not a well-formed request.
    InvalidRequest("InvalidRequestError", -32600, 400, INVALID_ARGUMENT, INVALID_REQUEST,
        "Request payload validation error");
    /// No operation has this method name or route.
    MethodNotFound("MethodNotFoundError", -32601, 404, NOT_FOUND, METHOD_NOT_FOUND,
        "Method not found");
    /// A field of the request is missing or wrong.
    InvalidParams("InvalidParamsError", -32602, 400, INVALID_ARGUMENT, INVALID_PARAMS,
        "Invalid parameters");
    /// The server failed.
    Internal("InternalError", -32603, 500, INTERNAL, INTERNAL_ERROR,
        "Internal error");

    // The specification gives these no code. Ours lie outside the range that JSON-RPC reserves.
    /// The request has no valid credentials.
    Unauthenticated("UnauthenticatedError", -31401, 401, UNAUTHENTICATED, UNAUTHENTICATED,
        "Authentication is required");
    /// The caller is known, but may not do this.
    PermissionDenied("PermissionDeniedError", -31403, 403, PERMISSION_DENIED, PERMISSION_DENIED,
        "Permission denied");
    /// The request is larger than the server accepts.
    PayloadTooLarge("PayloadTooLargeError", -31413, 413, RESOURCE_EXHAUSTED, PAYLOAD_TOO_LARGE,
        "Payload too large");
    /// The caller has sent too many requests. This one did not run.
    RateLimited("RateLimitedError", -31429, 429, RESOURCE_EXHAUSTED, RATE_LIMITED,
        "Too many requests");
    /// The server is overloaded, stopping or cut off from something it needs.
    Unavailable("UnavailableError", -31503, 503, UNAVAILABLE, UNAVAILABLE,
        "Service unavailable");
}

impl ErrorKind {
    /// The error's name in the specification and in the other languages.
    pub const fn name(self) -> &'static str {
        self.row().name
    }

    /// The JSON-RPC error code.
    pub const fn code(self) -> i64 {
        self.row().code
    }

    /// The HTTP status in the HTTP+JSON binding.
    pub const fn http_status(self) -> u16 {
        self.row().http_status
    }

    /// The name of the gRPC status, such as `NOT_FOUND`.
    pub const fn grpc_status(self) -> &'static str {
        self.row().grpc_status
    }

    /// The `reason` in the error's `ErrorInfo` detail.
    pub const fn reason(self) -> &'static str {
        self.row().reason
    }

    /// The message to send when there is nothing more to say.
    pub const fn message(self) -> &'static str {
        self.row().message
    }

    /// When the error occurs.
    pub const fn description(self) -> &'static str {
        self.row().description
    }

    /// Whether the caller was turned away for its credentials, or for the lack of them.
    pub const fn is_denial(self) -> bool {
        matches!(self, Self::Unauthenticated | Self::PermissionDenied)
    }

    /// Whether the error is about HTTP rather than the protocol. Such an error keeps its HTTP
    /// status in the JSON-RPC binding, where all others are sent with 200.
    pub const fn is_transport(self) -> bool {
        matches!(
            self,
            Self::Unauthenticated
                | Self::PermissionDenied
                | Self::PayloadTooLarge
                | Self::RateLimited
                | Self::Unavailable
        )
    }

    /// The kind with this JSON-RPC code.
    pub fn from_code(code: i64) -> Self {
        Self::find(|kind| kind.code() == code).unwrap_or(Self::Other(code))
    }

    /// The kind with this `ErrorInfo` reason.
    pub fn from_reason(reason: &str) -> Option<Self> {
        Self::find(|kind| kind.reason() == reason)
    }

    /// The best guess for a response that gives no known reason. A bare 404 may come from any
    /// proxy, so it does not mean that a task is missing.
    pub fn from_http_status(status: u16) -> Self {
        match status {
            400 => Self::InvalidParams,
            404 => Self::MethodNotFound,
            500 => Self::Internal,
            // The statuses that release 1.0.0 of the specification gave these two.
            409 => Self::TaskNotCancelable,
            415 => Self::ContentTypeNotSupported,
            _ => Self::find(|kind| kind.http_status() == status)
                .unwrap_or(Self::Other(status.into())),
        }
    }

    fn find(matches: impl Fn(&Self) -> bool) -> Option<Self> {
        Self::ALL.iter().copied().find(matches)
    }
}
