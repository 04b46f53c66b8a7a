//! The descriptors as plain tables. The pool's own cost a lookup and a reference count at each use.

use std::sync::LazyLock;

use a2a_types::tables::grpc as table;
use base64::prelude::{BASE64_STANDARD, Engine};
use prost_reflect::{DescriptorPool, FieldDescriptor, Kind, MessageDescriptor};

pub static POOL: LazyLock<DescriptorPool> = LazyLock::new(|| {
    let set = BASE64_STANDARD.decode(crate::core::descriptors::base64());
    DescriptorPool::decode(&*set.unwrap_or_default()).expect("the generator wrote them")
});

static TYPES: LazyLock<Vec<MessageType>> =
    LazyLock::new(|| POOL.all_messages().map(MessageType::of).collect());

pub struct MessageType {
    pub(super) full_name: String,
    /// The model's name for it, or else the full one.
    name: String,
    pub(super) fields: Vec<Field>,
}

pub(super) struct Field {
    pub number: u32,
    pub json_name: String,
    pub kind: Kind,
    pub is_list: bool,
    pub is_map: bool,
    /// Whether it is one of several in a oneof.
    pub is_arm: bool,
    type_index: Option<usize>,
}

impl MessageType {
    /// A type by its full name, or by that which the model gives it.
    pub fn named(name: &str) -> &'static Self {
        let is_named = |it: &&Self| it.name == name || it.full_name == name;
        let found = TYPES.iter().find(is_named);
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
            fields: message.fields().map(Field::of).collect(),
            full_name,
        }
    }
}

impl Field {
    /// The type of the messages that it holds, if it holds any.
    pub fn message(&self) -> Option<&'static MessageType> {
        Some(&TYPES[self.type_index?])
    }

    fn of(field: FieldDescriptor) -> Self {
        let kind = field.kind();
        Self {
            number: field.number(),
            json_name: field.json_name().to_owned(),
            is_list: field.is_list(),
            is_map: field.is_map(),
            is_arm: (field.containing_oneof()).is_some_and(|it| it.fields().len() > 1),
            type_index: (POOL.all_messages()).position(|it| Some(&it) == kind.as_message()),
            kind,
        }
    }
}
