use std::time::SystemTime;

use a2a_types::*;
use serde_json::{Value, json};

fn integer(value: &Value) -> Option<i32> {
    GetTaskRequest::from_value(json!({ "id": "t", "historyLength": value }))
        .ok()?
        .history_length
}

fn bytes(base64: &str) -> Option<Vec<u8>> {
    Some(
        Part::from_value(json!({ "raw": base64 }))
            .ok()?
            .as_raw()?
            .to_vec(),
    )
}

/// A fixed sequence of well-spread numbers.
fn samples() -> impl Iterator<Item = u64> {
    (1..=2000_u64).map(|index| index.wrapping_mul(0x9E37_79B9_7F4A_7C15))
}

#[test]
fn integers() {
    let accepted = json!([
        [2147483647, i32::MAX],
        ["-2147483648", i32::MIN],
        [1e2, 100],
        ["1e2", 100],
        ["5.0", 5],
        [-0.0, 0]
    ]);
    for pair in accepted.as_array().unwrap() {
        assert_eq!(json!(integer(&pair[0])), pair[1]);
    }
    let refused = json!([
        2147483648_u64,
        -2147483649_i64,
        1e300,
        0.5,
        "0.5",
        "",
        " 1",
        "1 ",
        "+1",
        "01",
        "0x1",
        "NaN",
        true,
        [1],
        {}
    ]);
    for value in refused.as_array().unwrap() {
        assert_eq!(integer(value), None, "{value}");
    }
}

#[test]
fn base64_spellings() {
    for text in ["+/8=", "+/8", "-_8=", "-_8", "+/9"] {
        assert_eq!(bytes(text), Some(vec![0xfb, 0xff]), "{text}");
    }
    assert_eq!(bytes(""), Some(Vec::new()));
    for text in [
        "Y", "YQ=", "YQ===", "YWJj=", "====", "YQ==YQ==", "YW Jj", "YWJj\n", "+_8=", "é",
    ] {
        assert_eq!(bytes(text), None, "{text}");
    }
}

#[test]
fn bytes_survive_a_round_trip() {
    for length in 0..200 {
        let part = Part::raw(
            samples()
                .take(length)
                .map(|n| (n >> 56) as u8)
                .collect::<Vec<_>>(),
        );
        assert_eq!(Part::from_json(part.to_json()), Ok(part));
    }
}

#[test]
fn timestamps_are_written_in_utc_with_0_3_6_or_9_digits() {
    for (read, written) in [
        ("2026-01-01T00:00:00.000Z", "2026-01-01T00:00:00Z"),
        ("2026-01-01T00:00:00.1-00:00", "2026-01-01T00:00:00.100Z"),
        (
            "2026-01-01T00:00:00.0001+00:30",
            "2025-12-31T23:30:00.000100Z",
        ),
        (
            "2024-02-28T23:00:00.0000001-23:59",
            "2024-02-29T22:59:00.000000100Z",
        ),
        ("0001-01-01T00:00:00Z", "0001-01-01T00:00:00Z"),
        (
            "9999-12-31T23:59:59.999999999Z",
            "9999-12-31T23:59:59.999999999Z",
        ),
    ] {
        assert_eq!(read.parse::<Timestamp>().unwrap().to_string(), written);
    }
}

#[test]
fn timestamps_are_rfc_3339_only() {
    for text in [
        "",
        "2026-01-01",
        "2026-01-01T00:00:00",
        "2026-01-01T00:00Z",
        "2026-01-01 00:00:00Z",
        "2026-01-01t00:00:00z",
        "2026-01-01T00:00:00.Z",
        "2026-01-01T00:00:00,5Z",
        "2026-01-01T00:00:00.0123456789Z",
        "2026-01-01T00:00:00+0100",
        "2026-01-01T00:00:00+24:00",
        "2026-01-01T00:00:00+00:60",
        "2026-01-01T24:00:00Z",
        "2026-02-29T00:00:00Z",
        "2016-12-31T23:59:60Z",
        "+026-01-01T00:00:00Z",
        "2026-01-01T00:00:éZ",
        "0000-12-31T23:59:59-01:00",
        "0001-01-01T00:00:00+00:01",
        "9999-12-31T23:59:59-00:01",
    ] {
        assert!(text.parse::<Timestamp>().is_err(), "{text}");
    }
}

#[test]
fn timestamps_survive_every_round_trip() {
    const FIRST: i64 = -62_135_596_800_000_000;
    const END: i64 = 253_402_300_800_000_000;
    for sample in samples() {
        let micros = FIRST + (sample % END.abs_diff(FIRST)) as i64;
        let time = Timestamp::from_unix_micros(micros).unwrap();
        assert_eq!(time.unix_micros(), micros);
        assert_eq!(time.to_string().parse(), Ok(time));
        assert_eq!(SystemTime::from(time).try_into(), Ok(time));
    }
    for micros in [i64::MIN, FIRST - 1, END, i64::MAX] {
        assert!(Timestamp::from_unix_micros(micros).is_err());
    }
    assert_eq!(Timestamp::from_unix_micros(-1).unwrap().unix_millis(), -1);
    assert_eq!(Timestamp::now().unix_nanos() % 1_000_000, 0);
}
