//! Turns protobuf's bytes into ProtoJSON text.

use std::io::Write;

use a2a_types::Limits;
use a2a_types::tables::grpc as table;
use base64::prelude::BASE64_STANDARD;
use base64::write::EncoderWriter;
use prost_reflect::prost_types::Timestamp;
use serde::Serialize;
use smallvec::SmallVec;

use super::types::{Field, Form, Kind, MessageType};
use super::{DELIMITED, FIXED_32, FIXED_64, MAX_SAFE_INTEGER, VARINT};

/// As deep as serde reads JSON. It also bounds the stack.
const MAX_DEPTH: u64 = 128;

/// Why bytes were not read.
pub enum Unreadable {
    Malformed,
    TooDeep,
    TooLarge,
    TooManyValues,
}

type Outcome<T = ()> = Result<T, Unreadable>;

/// A value as it is on the wire: a varint, or bytes. The default is that of any type.
#[derive(Clone, Copy, Default)]
struct Raw<'a> {
    number: u64,
    bytes: &'a [u8],
}

/// A field, and one value that the bytes give for it.
type Occurrence<'a> = (&'static Field, Raw<'a>);

/// Reads one message within the limits on a request.
pub struct Reader {
    pub json: Vec<u8>,
    /// The message's bytes, and what its control characters add to them in JSON.
    pub size: u64,
    fields: u64,
    depth: u64,
    limits: Limits,
}

impl Reader {
    pub fn read(message: &'static MessageType, data: &[u8], limits: &Limits) -> Outcome<Self> {
        let mut reader = Self {
            // Enough for base64, so that a file is not moved as the text grows.
            json: Vec::with_capacity(data.len() / 3 * 4 + 256),
            size: data.len() as u64,
            fields: 0,
            depth: 0,
            limits: *limits,
        };
        let fields = reader.split(message, [data].into_iter())?;
        reader.message(message, &fields).map(|()| reader)
    }

    /// About how many JSON values it has read.
    pub fn values(&self) -> u64 {
        self.fields / table::FIELDS_PER_VALUE
    }

    /// The known fields in the order of their numbers. A message may come in several pieces.
    fn split<'a>(
        &mut self,
        message: &'static MessageType,
        pieces: impl Iterator<Item = &'a [u8]>,
    ) -> Outcome<SmallVec<[Occurrence<'a>; 4]>> {
        let (mut fields, mut arm, mut arm_start) = (SmallVec::<[Occurrence; 4]>::new(), 0, 0);
        for mut data in pieces {
            while !data.is_empty() {
                let key = varint(&mut data).filter(|key| (8..1 << 32).contains(key));
                let key = key.ok_or(Unreadable::Malformed)?;
                let (number, wire_type) = ((key / 8) as u32, key % 8);
                let mut raw = self.take(wire_type, &mut data)?;
                let Some(field) = message.field(number) else {
                    continue;
                };
                if number != arm && field.is_arm {
                    (arm, arm_start) = (number, fields.len());
                }
                let expected = match field.kind {
                    Kind::Message(_) | Kind::String | Kind::Bytes => DELIMITED,
                    Kind::Double => FIXED_64,
                    _ => VARINT,
                };
                if wire_type == expected {
                    fields.push((field, raw));
                } else if wire_type == DELIMITED && field.is_list {
                    while !raw.bytes.is_empty() {
                        fields.push((field, self.take(expected, &mut raw.bytes)?));
                    }
                } else {
                    return Err(Unreadable::Malformed);
                }
            }
        }
        // Of a oneof, the last arm counts.
        if arm_start > 0 {
            let mut positions = 0..;
            fields.retain(|(field, _)| positions.next() >= Some(arm_start) || !field.is_arm);
        }
        fields.sort_by_key(|(field, _)| field.number);
        Ok(fields)
    }

    fn take<'a>(&mut self, wire_type: u64, data: &mut &'a [u8]) -> Outcome<Raw<'a>> {
        self.fields += 1;
        if self.values() > self.limits.max_values {
            return Err(Unreadable::TooManyValues);
        }
        let number = match wire_type {
            VARINT | DELIMITED => varint(data).ok_or(Unreadable::Malformed)?,
            FIXED_64 => 8,
            FIXED_32 => 4,
            _ => return Err(Unreadable::Malformed),
        };
        let size = usize::try_from(if wire_type == VARINT { 0 } else { number });
        let bytes = size.ok().and_then(|size| data.split_off(..size));
        let bytes = bytes.ok_or(Unreadable::Malformed)?;
        Ok(Raw { number, bytes })
    }

    fn message(&mut self, message: &'static MessageType, fields: &[Occurrence]) -> Outcome {
        match (message.form, fields.first()) {
            (Form::Struct, _) => self.map(fields),
            (Form::List, _) => self.list(fields),
            (Form::Value, Some((field, _))) => self.value(field, fields),
            (Form::Value, None) => self.put(&()),
            (Form::Timestamp, _) => {
                let [seconds, nanos] = [1, 2].map(|it| last(numbered(fields, it)).number as i64);
                if !(0..1_000_000_000).contains(&nanos) {
                    return Err(Unreadable::Malformed);
                }
                let nanos = nanos as i32;
                self.put(&Timestamp { seconds, nanos }.to_string())
            }
            (Form::Object, _) => {
                let groups = fields.chunk_by(|(one, _), (other, _)| one.number == other.number);
                self.enclose(*b"{}", groups, |reader, group| {
                    let (field, _) = &group[0];
                    reader.json.extend_from_slice(field.label.as_bytes());
                    match field {
                        _ if field.is_map => reader.map(group),
                        _ if field.is_list => reader.list(group),
                        _ => reader.value(field, group),
                    }
                })
            }
        }
    }

    fn list(&mut self, items: &[Occurrence]) -> Outcome {
        self.enclose(*b"[]", items.chunks(1), |reader, item| {
            reader.value(item[0].0, item)
        })
    }

    fn map(&mut self, entries: &[Occurrence]) -> Outcome {
        self.enclose(*b"{}", entries.iter(), |reader, (field, raw)| {
            let entry = field.message().ok_or(Unreadable::Malformed)?;
            let fields = reader.split(entry, [raw.bytes].into_iter())?;
            reader.value(&entry.fields[0], numbered(&fields, 1))?;
            reader.json.push(b':');
            reader.value(&entry.fields[1], numbered(&fields, 2))
        })
    }

    /// The occurrences of a message are merged. Of any other, the last counts.
    fn value(&mut self, field: &Field, occurrences: &[Occurrence]) -> Outcome {
        let Raw { number, bytes } = last(occurrences);
        match &field.kind {
            Kind::Message(_) => {
                let message = field.message().ok_or(Unreadable::Malformed)?;
                let fields = self.split(message, occurrences.iter().map(|(_, it)| it.bytes))?;
                self.message(message, &fields)
            }
            Kind::String => {
                let is_control = |it: &&u8| **it < b' ' && !matches!(it, b'\t' | b'\n' | b'\r');
                self.size += table::ESCAPE_BYTES * bytes.iter().filter(is_control).count() as u64;
                if self.size > self.limits.max_body_bytes {
                    return Err(Unreadable::TooLarge);
                }
                self.put(str::from_utf8(bytes).map_err(|_| Unreadable::Malformed)?)
            }
            Kind::Bytes => {
                self.json.push(b'"');
                _ = EncoderWriter::new(&mut self.json, &BASE64_STANDARD).write_all(bytes);
                self.json.push(b'"');
                Ok(())
            }
            Kind::Double => match bytes.try_into().map_or(0.0, f64::from_le_bytes) {
                it if !it.is_finite() => Err(Unreadable::Malformed),
                // A `Struct` holds only doubles, and a typed integer must arrive as an integer.
                it if it.fract() == 0.0 && it.abs() <= MAX_SAFE_INTEGER as f64 => {
                    self.put(&(it as i64))
                }
                it => self.put(&it),
            },
            Kind::Null => self.put(&()),
            Kind::Enum(values) => match values.iter().find(|(it, _)| *it == number as i32) {
                Some((_, name)) => self.put(name),
                None => self.put(&(number as i32)),
            },
            Kind::Bool => self.put(&(number != 0)),
            Kind::Int32 => self.put(&(number as i32)),
            Kind::Int64 => self.put(&(number as i64)),
        }
    }

    fn enclose<T>(
        &mut self,
        [open, close]: [u8; 2],
        items: impl Iterator<Item = T>,
        read: impl Fn(&mut Self, T) -> Outcome,
    ) -> Outcome {
        if self.depth == self.limits.max_depth.min(MAX_DEPTH) {
            return Err(Unreadable::TooDeep);
        }
        self.depth += 1;
        self.json.push(open);
        for item in items {
            read(self, item)?;
            self.json.push(b',');
        }
        self.json.pop_if(|it| *it == b',');
        self.json.push(close);
        self.depth -= 1;
        Ok(())
    }

    fn put(&mut self, value: &(impl Serialize + ?Sized)) -> Outcome {
        serde_json::to_writer(&mut self.json, value).map_err(|_| Unreadable::Malformed)
    }
}

fn numbered<'a, 'b>(fields: &'a [Occurrence<'b>], number: u32) -> &'a [Occurrence<'b>] {
    let start = |number| fields.partition_point(|(field, _)| field.number < number);
    &fields[start(number)..start(number + 1)]
}

fn last<'a>(occurrences: &[Occurrence<'a>]) -> Raw<'a> {
    occurrences.last().map(|(_, raw)| *raw).unwrap_or_default()
}

fn varint(data: &mut &[u8]) -> Option<u64> {
    let end = data.iter().take(10).position(|it| *it < 128)?;
    let digits = data.split_off(..=end)?.iter().rev();
    Some(digits.fold(0, |value, digit| (value << 7) | u64::from(digit & 127)))
}
