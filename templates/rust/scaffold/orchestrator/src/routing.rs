//! Chooses who gets a message. To let a model choose, change `route`.

use a2a::{Directory, Match, Message, Query};

/// The skills that fit a message, best first. Each is tried only if those before it cannot be.
///
/// `directory.find(Query::default())` lists every skill, with its description and examples.
pub async fn route(message: &Message, directory: &Directory) -> Vec<Match> {
    // The input of a typed skill names that skill by its media type.
    for part in &message.parts {
        let Some(media_type) = part.media_type.as_ref().filter(|it| it.ends_with("+json")) else {
            continue;
        };
        let mut typed = directory.find(taking(media_type, None)).await;
        typed.retain(|found| found.skill.input_modes.contains(media_type));
        if !typed.is_empty() {
            return typed;
        }
    }
    let query = taking("text/plain", Some(message.text()));
    directory.find(query).await
}

fn taking(media_type: &str, text: Option<String>) -> Query {
    Query {
        text,
        input_mode: Some(media_type.to_owned()),
        ..Query::default()
    }
}
