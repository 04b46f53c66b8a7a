use serde_json::{Number, Value};

/// The value of an unquoted scalar, by the core schema of YAML 1.2, which includes JSON's literals.
pub(super) fn resolve(text: &str) -> Result<Value, &'static str> {
    match text {
        "" | "~" | "null" | "Null" | "NULL" => Ok(Value::Null),
        "true" | "True" | "TRUE" => Ok(Value::Bool(true)),
        "false" | "False" | "FALSE" => Ok(Value::Bool(false)),
        _ => Ok(number(text)?.map_or_else(|| text.into(), Value::Number)),
    }
}

fn number(text: &str) -> Result<Option<Number>, &'static str> {
    const NOT_FINITE: &str = "JSON cannot hold this number";

    for (prefix, radix) in [("0x", 16), ("0o", 8)] {
        if let Some(digits) = text.strip_prefix(prefix) {
            return Ok(u64::from_str_radix(digits, radix).ok().map(Number::from));
        }
    }
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    if [".inf", ".Inf", ".INF", ".nan", ".NaN", ".NAN"].contains(&unsigned) {
        return Err(NOT_FINITE);
    }
    if !unsigned.starts_with(|first: char| first.is_ascii_digit() || first == '.') {
        return Ok(None);
    }
    if unsigned.len() > 1 && unsigned.starts_with('0') && unsigned.parse::<u128>().is_ok() {
        return Err("YAML readers disagree on a number with a leading zero");
    }
    if let Some(integer) = text.parse().ok().and_then(Number::from_i128) {
        return Ok(Some(integer));
    }
    match text.parse() {
        Ok(float) => Number::from_f64(float).map(Some).ok_or(NOT_FINITE),
        Err(_) => Ok(None),
    }
}
