//! Writing JSON text directly, for `to_json`. It gives the same bytes as serde_json in about half
//! the time, since it scans no key for escapes and scans other strings a block at a time.

use serde::Serialize;

use super::Wire;

const BLOCK: usize = 16;
const HEX: &[u8; 16] = b"0123456789abcdef";
const FIRST_CAPACITY: usize = 512;

pub(crate) fn to_json(value: &impl Wire) -> Vec<u8> {
    let mut out = Vec::with_capacity(FIRST_CAPACITY);
    value.write_json(&mut out);
    out
}

pub(super) fn with_serde(value: &(impl Serialize + ?Sized), out: &mut Vec<u8>) {
    serde_json::to_writer(out, value).expect("the model holds only JSON");
}

pub(super) fn string(text: &str, out: &mut Vec<u8>) {
    let mut rest = text.as_bytes();
    out.reserve(rest.len() + 2);
    out.push(b'"');
    while let Some(at) = first_escape(rest) {
        out.extend_from_slice(&rest[..at]);
        escape(rest[at], out);
        rest = &rest[at + 1..];
    }
    out.extend_from_slice(rest);
    out.push(b'"');
}

fn needs_escape(byte: &u8) -> bool {
    *byte < b' ' || *byte == b'"' || *byte == b'\\'
}

fn first_escape(text: &[u8]) -> Option<usize> {
    // With no early exit inside a block, the compiler checks all its bytes at once.
    let is_plain =
        |block: &[u8; BLOCK]| !block.iter().fold(false, |any, it| any | needs_escape(it));
    let (blocks, _) = text.as_chunks();
    let plain = blocks.iter().take_while(|block| is_plain(block)).count();
    if plain == blocks.len() && text.last_chunk().is_some_and(is_plain) {
        return None;
    }
    let start = plain * BLOCK;
    Some(start + text[start..].iter().position(needs_escape)?)
}

fn escape(byte: u8, out: &mut Vec<u8>) {
    let letter = match byte {
        b'"' | b'\\' => byte,
        b'\n' => b'n',
        b'\r' => b'r',
        b'\t' => b't',
        0x08 => b'b',
        0x0c => b'f',
        _ => {
            let [high, low] = [byte >> 4, byte & 0xf].map(|digit| HEX[usize::from(digit)]);
            return out.extend_from_slice(&[b'\\', b'u', b'0', b'0', high, low]);
        }
    };
    out.extend_from_slice(&[b'\\', letter]);
}

pub(super) fn array<T: Wire>(items: &[T], out: &mut Vec<u8>) {
    out.push(b'[');
    for item in items {
        item.write_json(out);
        out.push(b',');
    }
    close(b']', out);
}

pub(super) fn map<'a, T: Wire + 'a>(
    entries: impl IntoIterator<Item = (&'a String, &'a T)>,
    out: &mut Vec<u8>,
) {
    out.push(b'{');
    for (key, value) in entries {
        string(key, out);
        out.push(b':');
        value.write_json(out);
        out.push(b',');
    }
    close(b'}', out);
}

/// Ends an array or an object, in each of which a comma follows every member.
pub(super) fn close(bracket: u8, out: &mut Vec<u8>) {
    out.pop_if(|last| *last == b',');
    out.push(bracket);
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::{BLOCK, to_json};
    use crate::Part;

    #[test]
    fn writes_every_character_at_every_place_as_serde_json_does() {
        for character in ('\0'..='\u{80}').chain(['\u{2028}', '😀']) {
            for length in 0..=2 * BLOCK + 1 {
                for place in 0..=length {
                    let mut text = ",".repeat(length);
                    text.insert(place, character);
                    assert_eq!(to_json(&text), serde_json::to_vec(&text).unwrap());
                }
            }
        }
    }

    #[test]
    fn writes_free_json_as_serde_json_does() {
        let part = Part::data(json!([[], {}, ",", { "\"": [null, true, -1, 0.5, u64::MAX] }]));
        assert_eq!(to_json(&part), serde_json::to_vec(&part).unwrap());
    }
}
