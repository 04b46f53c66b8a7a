//! Turns ProtoJSON text into protobuf's bytes.

use std::borrow::Cow;

use a2a_types::tables::grpc as table;
use base64::prelude::{BASE64_STANDARD, Engine};
use memchr::memchr2;
use prost_reflect::prost::{Message, encode_length_delimiter, length_delimiter_len};
use prost_reflect::prost_types::Timestamp;
use serde::de::{DeserializeOwned, IgnoredAny};

use super::types::{Field, Form, Kind, MessageType};
use super::{DELIMITED, FIXED_64, MAX_SAFE_INTEGER, VARINT};

/// Appends a message, given as valid JSON, to `bytes`. Fails for a value that would not cross exactly.
pub fn write(message: &MessageType, json: &[u8], bytes: Vec<u8>) -> Result<Vec<u8>, String> {
    let mut writer = Writer {
        json: simdutf8::basic::from_utf8(json).map_err(|_| message.fault())?,
        bytes,
        inexact: None,
    };
    match (writer.message(message), writer.inexact) {
        (Some(()), _) => Ok(writer.bytes),
        (None, Some(integer)) => Err(table::inexact(integer)),
        (None, None) => Err(message.fault()),
    }
}

struct Writer<'a> {
    /// What is left to read.
    json: &'a str,
    bytes: Vec<u8>,
    inexact: Option<&'a str>,
}

impl<'a> Writer<'a> {
    fn message(&mut self, message: &MessageType) -> Option<()> {
        match message.form {
            Form::Struct | Form::List => self.field(message.field(1)?),
            Form::Value => self.peek().and_then(|first| {
                self.value(message.field(match first {
                    b'n' => 1,
                    b'"' => 3,
                    b't' | b'f' => 4,
                    b'{' => 5,
                    b'[' => 6,
                    _ => 2,
                })?)
            }),
            Form::Timestamp => (self.string()?.parse::<Timestamp>().ok()?)
                .encode(&mut self.bytes)
                .ok(),
            Form::Object => self.each(b'{', |writer| {
                let field = writer.member(message)?;
                let takes_null = |it: &Field| it.message().is_some_and(|it| it.form == Form::Value);
                let is_null = writer.peek()? == b'n';
                match field.filter(|it| !is_null || takes_null(it)) {
                    Some(field) => writer.field(field),
                    None => writer.parse::<IgnoredAny>().map(drop),
                }
            }),
        }
    }

    /// Reads a member's name, and gives its field if the message has one.
    fn member<'m>(&mut self, message: &'m MessageType) -> Option<Option<&'m Field>> {
        let initial = self.json.as_bytes().get(1);
        for field in (message.fields.iter()).filter(|it| it.label.as_bytes().get(1) == initial) {
            if let Some(rest) = self.json.strip_prefix(&field.label) {
                self.json = rest;
                return Some(Some(field));
            }
        }
        // The name is unknown, or is written with an escape or a space.
        let label = format!(r#""{}":"#, self.string()?);
        Some(message.fields.iter().find(|it| it.label == label))
    }

    fn field(&mut self, field: &Field) -> Option<()> {
        if field.is_list {
            return self.each(b'[', |writer| writer.value(field));
        } else if !field.is_map {
            return self.value(field);
        }
        let [key, value] = field.message()?.fields.first_chunk()?;
        self.each(b'{', |writer| {
            writer.delimited(field, |it| it.value(key).and_then(|()| it.value(value)))
        })
    }

    fn value(&mut self, field: &Field) -> Option<()> {
        let is_text = self.peek()? == b'"';
        let number = match &field.kind {
            Kind::Message(_) => return self.delimited(field, |it| it.message(field.message()?)),
            Kind::String => {
                let text = self.string()?;
                self.key(field, DELIMITED);
                self.varint(text.len() as u64);
                self.bytes.extend_from_slice(text.as_bytes());
                return Some(());
            }
            Kind::Bytes => {
                let text = self.string()?;
                return self.delimited(field, |it| {
                    BASE64_STANDARD.decode_vec(&*text, &mut it.bytes).ok()
                });
            }
            Kind::Double => {
                let number = self.double()?;
                self.key(field, FIXED_64);
                self.bytes.extend(number.to_le_bytes());
                return Some(());
            }
            Kind::Enum(values) if is_text => {
                let name = self.string()?;
                values.iter().find(|(_, it)| *it == name)?.0.into()
            }
            _ if is_text => self.string()?.parse().ok()?,
            _ => match self.word() {
                "null" | "false" => 0,
                "true" => 1,
                digits => digits.parse::<i64>().ok()?,
            },
        };
        self.key(field, VARINT);
        self.varint(number as u64);
        Some(())
    }

    fn double(&mut self) -> Option<f64> {
        let word = self.word();
        let number = word.parse::<f64>().ok()?;
        if number.abs() > MAX_SAFE_INTEGER as f64 && !word.contains(['.', 'e', 'E']) {
            self.inexact = Some(word);
            return None;
        }
        Some(number)
    }

    /// Writes a field whose length is known only afterwards.
    fn delimited(
        &mut self,
        field: &Field,
        write: impl FnOnce(&mut Self) -> Option<()>,
    ) -> Option<()> {
        self.key(field, DELIMITED);
        let start = self.bytes.len();
        // Room for the length, if it is under 128 as most are.
        self.bytes.push(0);
        write(self)?;
        let end = self.bytes.len();
        let size = end - start - 1;
        if size < 128 {
            self.bytes[start] = size as u8;
        } else {
            let width = length_delimiter_len(size);
            self.bytes.resize(end + width - 1, 0);
            self.bytes.copy_within(start + 1..end, start + width);
            encode_length_delimiter(size, &mut &mut self.bytes[start..]).ok()?;
        }
        Some(())
    }

    fn key(&mut self, field: &Field, wire_type: u64) {
        self.varint(u64::from(field.number) * 8 + wire_type);
    }

    fn varint(&mut self, mut value: u64) {
        while value > 127 {
            self.bytes.push(value as u8 | 128);
            value >>= 7;
        }
        self.bytes.push(value as u8);
    }

    /// Goes through the members of an object or an array.
    fn each(&mut self, open: u8, write: impl Fn(&mut Self) -> Option<()>) -> Option<()> {
        self.peek().filter(|it| *it == open)?;
        self.json = &self.json[1..];
        while !matches!(self.peek()?, b'}' | b']') {
            write(self)?;
        }
        self.json = &self.json[1..];
        Some(())
    }

    /// Moves to the next value or closing bracket, and gives its first byte.
    fn peek(&mut self) -> Option<u8> {
        let start = (self.json.bytes()).position(|it| it > b' ' && it != b',' && it != b':')?;
        self.json = &self.json[start..];
        self.json.bytes().next()
    }

    fn string(&mut self) -> Option<Cow<'a, str>> {
        self.peek()?;
        let text = self.json.strip_prefix('"')?;
        let end = memchr2(b'"', b'\\', text.as_bytes())?;
        let Some(rest) = text[end..].strip_prefix('"') else {
            return self.parse().map(Cow::Owned);
        };
        self.json = rest;
        Some(text[..end].into())
    }

    /// A number, `true`, `false` or `null`.
    fn word(&mut self) -> &'a str {
        let end = (self.json.bytes()).position(|it| it <= b' ' || b",]}".contains(&it));
        let word;
        (word, self.json) = self.json.split_at(end.unwrap_or(self.json.len()));
        word
    }

    fn parse<T: DeserializeOwned>(&mut self) -> Option<T> {
        let mut values = serde_json::Deserializer::from_str(self.json).into_iter();
        let value = values.next()?.ok()?;
        self.json = &self.json[values.byte_offset()..];
        Some(value)
    }
}
