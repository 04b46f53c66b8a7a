use a2a_types::jsonrpc::{Id, Request, Response};
use a2a_types::*;
use serde_json::value::RawValue;
use serde_json::{from_str, from_value, json};

#[test]
fn ids_come_back_as_they_were_sent() {
    for id in [json!("1"), json!(u64::MAX), json!(1.5), json!(null)] {
        let sent = json!({ "jsonrpc": "2.0", "id": id, "method": "GetTask" });
        assert_eq!(json!(from_value::<Request>(sent.clone()).unwrap()), sent);
    }
    let notification = from_value::<Request>(json!({ "jsonrpc": "2.0", "method": "GetTask" }));
    assert_eq!(notification.unwrap().id, None);
}

#[test]
fn params_can_wait_for_the_method() {
    let text = r#"{"params": {"id": "t"}, "jsonrpc": "2.0", "id": 1, "method": "GetTask"}"#;
    let request: Request<&RawValue> = from_str(text).unwrap();
    assert_eq!(request.params.unwrap().get(), r#"{"id": "t"}"#);
}

#[test]
fn malformed_requests_are_refused() {
    for request in [
        json!(["2.0", 1, "GetTask", {}]),
        json!({ "id": 1, "method": "GetTask" }),
        json!({ "jsonrpc": "1.0", "id": 1, "method": "GetTask" }),
        json!({ "jsonrpc": 2.0, "id": 1, "method": "GetTask" }),
        json!({ "jsonrpc": "2.0", "id": true, "method": "GetTask" }),
        json!({ "jsonrpc": "2.0", "id": 1 }),
    ] {
        assert!(from_value::<Request>(request.clone()).is_err(), "{request}");
    }
}

#[test]
fn a_response_is_a_result_or_an_error() {
    let success = Response {
        id: Id::from("a"),
        result: Ok(Message::agent("hi")),
    };
    assert_eq!(
        from_value::<Response<Message>>(json!(success)).unwrap(),
        success
    );

    let failure =
        json!({ "jsonrpc": "2.0", "id": null, "result": null, "error": { "code": -32700 } });
    assert_eq!(
        from_value::<Response<Task>>(failure).unwrap().result,
        Err(ErrorKind::JsonParse.into())
    );

    let both = json!({ "jsonrpc": "2.0", "id": 1, "result": {}, "error": { "code": 1 } });
    assert!(from_value::<Response>(both).is_err());
    assert!(from_value::<Response>(json!({ "jsonrpc": "2.0", "id": 1 })).is_err());
}

#[test]
fn a_null_result_is_an_empty_one() {
    let text = r#"{"jsonrpc": "2.0", "id": 1, "result": null}"#;
    assert_eq!(
        from_str::<Response<Empty>>(text).unwrap().result,
        Ok(Empty::default())
    );
    assert!(from_str::<Response<Task>>(text).is_err());
}
