//! The descriptors as plain tables. The pool's own cost a lookup and a reference count at each use.

use std::sync::LazyLock;

use a2a_types::tables::grpc as table;
use base64::prelude::{BASE64_STANDARD, Engine};
use prost_reflect::{DescriptorPool, FieldDescriptor, MessageDescriptor};

pub static POOL: LazyLock<DescriptorPool> = LazyLock::new(|| {
    let set = BASE64_STANDARD.decode(crate::core::descriptors::base64());
    DescriptorPool::decode(&*set.unwrap_or_default()).expect("the generator wrote them")
});

static TYPES: LazyLock<Vec<MessageType>> =
    LazyLock::new(|| POOL.all_messages().map(MessageType::of).collect());

pub struct MessageType {
    full_name: String,
    /// The model's name for it, or else the full one.
    name: String,
    pub(super) form: Form,
    pub(super) fields: Vec<Field>,
}

/// How JSON writes a message.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Form {
    Object,
    Struct,
    List,
    Value,
    Timestamp,
}

/// What a field holds.
pub(super) enum Kind {
    /// With its place among the types.
    Message(usize),
    String,
    Bytes,
    Double,
    Null,
    Enum(Vec<(i32, String)>),
    Bool,
    Int32,
    Int64,
}

pub(super) struct Field {
    pub number: u32,
    /// Its name as JSON writes it, with the quotes and the colon.
    pub label: String,
    pub kind: Kind,
    pub is_list: bool,
    pub is_map: bool,
    /// Whether it is one of several in a oneof.
    pub is_arm: bool,
}

impl MessageType {
    /// A type by the name that the model gives it, or else by its full one.
    pub fn named(name: &str) -> &'static Self {
        let found = TYPES.iter().find(|it| it.name == name);
        found.expect("the descriptors have every message that is used")
    }

    /// What to say of bytes or JSON that are no such message.
    pub fn fault(&self) -> String {
        table::unreadable(&self.full_name)
    }

    pub(super) fn field(&self, number: u32) -> Option<&Field> {
        self.fields.iter().find(|it| it.number == number)
    }

    fn of(message: MessageDescriptor) -> Self {
        let full_name = message.full_name().to_owned();
        let is_model = message.package_name() == table::PACKAGE || message.name() == "Empty";
        Self {
            name: if is_model { message.name() } else { &full_name }.to_owned(),
            form: match &*full_name {
                super::STRUCT => Form::Struct,
                "google.protobuf.ListValue" => Form::List,
                "google.protobuf.Value" => Form::Value,
                "google.protobuf.Timestamp" => Form::Timestamp,
                _ => Form::Object,
            },
            fields: message.fields().map(Field::of).collect(),
            full_name,
        }
    }
}

impl Field {
    /// The type of the messages that it holds, if it holds any.
    pub fn message(&self) -> Option<&'static MessageType> {
        match self.kind {
            Kind::Message(index) => Some(&TYPES[index]),
            _ => None,
        }
    }

    fn of(field: FieldDescriptor) -> Self {
        Self {
            number: field.number(),
            label: format!(r#""{}":"#, field.json_name()),
            is_list: field.is_list(),
            is_map: field.is_map(),
            is_arm: (field.containing_oneof()).is_some_and(|it| it.fields().len() > 1),
            kind: Kind::of(field.kind()),
        }
    }
}

impl Kind {
    fn of(kind: prost_reflect::Kind) -> Self {
        use prost_reflect::Kind as Described;
        match kind {
            Described::Message(message) => {
                let index = POOL.all_messages().position(|it| it == message);
                Self::Message(index.expect("a field's type is in its pool"))
            }
            Described::String => Self::String,
            Described::Bytes => Self::Bytes,
            Described::Double => Self::Double,
            Described::Enum(it) if it.full_name() == "google.protobuf.NullValue" => Self::Null,
            Described::Enum(it) => Self::Enum(Vec::from_iter(
                it.values().map(|it| (it.number(), it.name().to_owned())),
            )),
            Described::Bool => Self::Bool,
            Described::Int32 => Self::Int32,
            _ => Self::Int64,
        }
    }
}
