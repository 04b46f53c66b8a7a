//! Push notifications: their configs, their delivery, and a helper for receiving them.

mod configs;
mod delivery;
mod guard;
mod joining;
mod receiver;
mod sender;
mod slots;

pub use configs::Configs;
pub use delivery::Pusher;
pub use guard::Guard;
pub use receiver::WebhookReceiver;
