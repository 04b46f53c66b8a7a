//! What a tool returns.

use a2a_types::{Part, PartContent};
use base64::prelude::{BASE64_STANDARD, Engine};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use rmcp::model::{CallToolResult, ContentBlock, Resource, ResourceContents};
use serde_json::{Value, json};

use super::catalog::{CONTINUE, Entry, RESULT};
use super::schemas::is_object;
use crate::tools::task::{Output, Question};

/// A typed output as structured content and as text, and then every other part.
pub fn completed(entry: &Entry, output: Output) -> CallToolResult {
    let structured = output.value.map(|value| match entry.output() {
        Some(payload) if is_object(&payload.schema) => value,
        _ => json!({ RESULT: value }),
    });
    let mut content = Vec::from_iter(
        structured
            .iter()
            .map(|it| ContentBlock::text(it.to_string())),
    );
    content.extend(output.parts.iter().map(block));
    if content.is_empty() {
        content.push(ContentBlock::text("Done."));
    }
    if let Some(id) = output.context_id.filter(|_| entry.input().is_none()) {
        content.push(ContentBlock::text(format!("contextId: {id}")));
    }
    let mut result = CallToolResult::success(content);
    result.structured_content = structured;
    result
}

pub fn failed(text: impl Into<String>) -> CallToolResult {
    CallToolResult::error(vec![ContentBlock::text(text)])
}

/// Says what the task waits for, and how to go on. It has to be an error: any other result of a
/// tool with an output schema must fit that schema.
pub fn unfinished(entry: &Entry, task_id: &str, situation: &str, step: &str) -> CallToolResult {
    let arguments = json!({"tool": entry.name, "taskId": task_id});
    failed(format!(
        "{situation}\n\nCall {CONTINUE} with {arguments} {step}"
    ))
}

pub fn asked(entry: &Entry, task_id: &str, question: &Question, note: &str) -> CallToolResult {
    let step = match &question.schema {
        Some(schema) => format!("and an \"answer\" that fits this JSON Schema: {schema}"),
        None => "and the \"answer\" as text.".to_owned(),
    };
    let situation = format!("{note}The agent asks: {}", question.prompt);
    unfinished(entry, task_id, &situation, &step)
}

fn block(part: &Part) -> ContentBlock {
    let media_type = part
        .media_type
        .as_deref()
        .unwrap_or("application/octet-stream");
    let name = part.filename.as_deref().unwrap_or("file");
    match &part.content {
        PartContent::Text(text) => ContentBlock::text(text),
        PartContent::Url(url) => {
            let mut link = Resource::new(url, name);
            link.mime_type.clone_from(&part.media_type);
            ContentBlock::resource_link(link)
        }
        PartContent::Raw(bytes) => {
            let data = BASE64_STANDARD.encode(bytes);
            match media_type.split('/').next() {
                Some("image") => ContentBlock::image(data, media_type),
                Some("audio") => ContentBlock::audio(data, media_type),
                _ => {
                    let uri = format!("a2a:{}", utf8_percent_encode(name, NON_ALPHANUMERIC));
                    let contents = match str::from_utf8(bytes) {
                        Ok(text) => ResourceContents::text(text, uri),
                        Err(_) => ResourceContents::blob(data, uri),
                    };
                    ContentBlock::resource(contents.with_mime_type(media_type))
                }
            }
        }
        _ => ContentBlock::text(part.as_data().unwrap_or(&Value::Null).to_string()),
    }
}
