//! JSON with sorted keys, whole numbers in full, and other numbers as their 64 bits in hex.
//!
//! RFC 8785 would do, but it cannot tell integers above 2^53 apart.

use std::borrow::Cow;
use std::cell::RefCell;
use std::io::{self, Write};

use serde::Serialize;
use serde_json::ser::{Formatter, Serializer};
use smallvec::SmallVec;

/// Enough for most messages, so that the buffer need not grow.
const BUFFER_BYTES: usize = 512;

/// The one text that all equal values have, in every language.
pub fn canonical(value: &impl Serialize) -> Vec<u8> {
    let text = RefCell::new(Vec::with_capacity(BUFFER_BYTES));
    let sorter = Sorter {
        text: &text,
        objects: SmallVec::new(),
        members: SmallVec::new(),
    };
    (value.serialize(&mut Serializer::with_formatter(Shared(&text), sorter)))
        .expect("the protocol's values are JSON");
    text.into_inner()
}

struct Shared<'a>(&'a RefCell<Vec<u8>>);

impl Write for Shared<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.borrow_mut().write(bytes)
    }

    fn write_all(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.0.borrow_mut().write_all(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Notes where members lie as they are written, and reorders them when their object ends.
struct Sorter<'a> {
    text: &'a RefCell<Vec<u8>>,
    /// For each open object, the index of its first member.
    objects: SmallVec<[usize; 4]>,
    members: SmallVec<[Member; 8]>,
}

/// Offsets into the text.
struct Member {
    start: usize,
    colon: usize,
    end: usize,
}

impl Member {
    /// The key without its quotes and escapes.
    fn key<'a>(&self, text: &'a [u8]) -> Cow<'a, [u8]> {
        let quoted = &text[self.start..self.colon];
        if quoted.contains(&b'\\')
            && let Ok(key) = serde_json::from_slice::<String>(quoted)
        {
            return key.into_bytes().into();
        }
        quoted[1..quoted.len() - 1].into()
    }
}

impl Sorter<'_> {
    fn mark(&mut self, offset: fn(&mut Member) -> &mut usize) -> io::Result<()> {
        if let Some(member) = self.members.last_mut() {
            *offset(member) = self.text.borrow().len();
        }
        Ok(())
    }
}

impl Formatter for Sorter<'_> {
    fn write_f64<W: Write + ?Sized>(&mut self, out: &mut W, number: f64) -> io::Result<()> {
        if number.fract() == 0.0 {
            // Adding zero turns -0 into 0.
            write!(out, "{:.0}", number + 0.0)
        } else {
            write!(out, "x{:016x}", number.to_bits())
        }
    }

    fn begin_object<W: Write + ?Sized>(&mut self, out: &mut W) -> io::Result<()> {
        self.objects.push(self.members.len());
        out.write_all(b"{")
    }

    fn begin_object_key<W: Write + ?Sized>(&mut self, out: &mut W, first: bool) -> io::Result<()> {
        out.write_all(if first { b"" } else { b"," })?;
        let start = self.text.borrow().len();
        self.members.push(Member {
            start,
            colon: start,
            end: start,
        });
        Ok(())
    }

    fn end_object_key<W: Write + ?Sized>(&mut self, _out: &mut W) -> io::Result<()> {
        self.mark(|member| &mut member.colon)
    }

    fn end_object_value<W: Write + ?Sized>(&mut self, _out: &mut W) -> io::Result<()> {
        self.mark(|member| &mut member.end)
    }

    fn end_object<W: Write + ?Sized>(&mut self, _out: &mut W) -> io::Result<()> {
        let text = &mut *self.text.borrow_mut();
        let first = self.objects.pop().unwrap_or_default();
        let members = &mut self.members[first..];
        if !members.is_sorted_by_key(|member| member.key(text)) {
            let written = members[0].start..text.len();
            members.sort_unstable_by_key(|member| member.key(text));
            for member in members {
                text.extend_from_within(member.start..member.end);
                text.push(b',');
            }
            text.pop();
            text.drain(written);
        }
        text.push(b'}');
        self.members.truncate(first);
        Ok(())
    }
}
