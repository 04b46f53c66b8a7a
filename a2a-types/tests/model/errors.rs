use a2a_types::*;
use serde_json::{Value, json};

#[test]
fn every_kind_survives_both_bindings() {
    for &kind in ErrorKind::ALL {
        let sent = Error::new(kind, "why").with_detail(json!({ "@type": "example/More" }));
        let over_jsonrpc = Error::from_jsonrpc(&sent.to_jsonrpc());
        assert_eq!(
            over_jsonrpc,
            Error::from_status(kind.http_status(), &sent.to_status())
        );
        assert_eq!(
            (over_jsonrpc.kind, over_jsonrpc.reason()),
            (kind, Some(kind.reason()))
        );
        assert_eq!(
            over_jsonrpc.to_jsonrpc(),
            sent.to_jsonrpc(),
            "sending on adds nothing"
        );
    }
}

#[test]
fn the_status_body() {
    assert_eq!(
        Error::from(ErrorKind::TaskNotFound).to_status(),
        json!({ "error": { "code": 404, "status": "NOT_FOUND", "message": "Task not found", "details": [{
            "@type": "type.googleapis.com/google.rpc.ErrorInfo",
            "reason": "TASK_NOT_FOUND",
            "domain": "a2a-protocol.org",
        }]}})
    );
}

#[test]
fn violations_travel_as_bad_request() {
    let violations = [
        Violation::new("a[0].b", "is required"),
        Violation::new("c", "is odd"),
    ];
    let received = Error::from_jsonrpc(&Error::invalid_params(violations.clone()).to_jsonrpc());
    assert_eq!(received.message, "Invalid parameters: a[0].b: is required");
    assert_eq!(received.violations(), violations);
}

#[test]
fn the_reason_outranks_the_status_unless_it_is_another_domain_s() {
    let mut body = Error::from(ErrorKind::InvalidAgentResponse).to_status();
    assert_eq!(
        Error::from_status(502, &body).kind,
        ErrorKind::InvalidAgentResponse
    );
    body["error"]["details"][0]["domain"] = json!("proxy.example");
    assert_eq!(Error::from_status(502, &body).kind, ErrorKind::Other(502));
}

#[test]
fn a_bare_status_is_the_best_guess() {
    for (status, kind) in [
        (401, ErrorKind::Unauthenticated),
        (404, ErrorKind::MethodNotFound),
        (409, ErrorKind::TaskNotCancelable),
        (415, ErrorKind::ContentTypeNotSupported),
        (503, ErrorKind::Unavailable),
        (418, ErrorKind::Other(418)),
    ] {
        assert_eq!(Error::from_status(status, &Value::Null), kind.into());
    }
}

#[test]
fn unknown_codes_and_untyped_data_are_kept() {
    let error = Error::from_jsonrpc(&json!({ "code": -32050, "message": "odd", "data": "text" }));
    assert_eq!(error.to_jsonrpc()["code"], -32050);
    assert_eq!(error.details[0]["value"], "text");
    assert_eq!(
        Error::from_jsonrpc(&json!([])).kind,
        ErrorKind::InvalidAgentResponse
    );
}
