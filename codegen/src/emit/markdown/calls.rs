//! A program that calls a skill through a client package, in each language.

use a2a_codegen_templates::calls as templates;
use a2a_types::AgentInterface;
use a2a_types::tables::grpc;
use askama::Template;
use serde_json::Value;

use crate::contract::example;
use crate::contract::{Agent, Payload, Skill};
use crate::emit::skills::{Stubs, type_name};
use crate::emit::{Language, layout, python, rust, typescript};
use crate::ir::names::{Case, identifiers};
use crate::ir::{Kind, Shape, Types};

/// Where the examples find the agent, unless its source says.
pub(super) const LOCAL_URL: &str = "http://127.0.0.1:8000";

/// The first typed skill for which there is an example, and if possible one that asks nothing.
pub(super) fn first_callable(agent: &Agent) -> Option<(&Skill, Value)> {
    let mut skills = Vec::from_iter(&agent.skills);
    skills.sort_by_key(|it| {
        (
            it.extended_only,
            it.input_metadata.is_some(),
            !it.asks.is_empty(),
        )
    });
    let with_example = |skill: &Skill| example::of(skill.input.as_ref()?, &agent.types);
    skills
        .into_iter()
        .find_map(|it| Some((it, with_example(it)?)))
}

/// The language's name on a fence, and the program. `bindings` is how it imports those.
pub(super) fn program(
    language: Language,
    package: &str,
    bindings: &str,
    agent: &Agent,
    (skill, input): (&Skill, &Value),
) -> Option<(&'static str, String)> {
    let stubs = stubs(language, agent);
    let typed = stubs.typed.iter().find(|it| it.skill.id == skill.id)?;
    // The card is fetched over HTTP, whichever binding the calls then use.
    let is_http = |it: &&AgentInterface| !it.protocol_binding.eq_ignore_ascii_case(grpc::BINDING);
    let interface = agent.interfaces.iter().find(is_http);
    let url = interface.map_or(LOCAL_URL, |it| &it.url);
    let call = |package: String, request: String| templates::Call {
        package,
        bindings: bindings.to_owned(),
        client: stubs.client.clone(),
        url: layout::quote(url),
        method: typed.method.clone(),
        request,
        has_credentials: !agent.card.security_requirements.is_empty() || !skill.security.is_empty(),
    };
    let (name, text) = match language {
        Language::Python => {
            let (request, import) = python_value(typed.input, &agent.types, input);
            let call = call(python::module_of(package), request);
            let needs_adapter = call.request.starts_with("TypeAdapter(");
            (
                "python",
                templates::Python {
                    call,
                    import,
                    needs_adapter,
                }
                .render(),
            )
        }
        Language::TypeScript => {
            let call = call(
                package.to_owned(),
                typescript::syntax::JSON.literal(input, ""),
            );
            ("ts", templates::TypeScript { call }.render())
        }
        _ => {
            let request = rust::json_literal(input).ok()?.to_string();
            let mut call = call(package.replace('-', "_"), request);
            call.url = format!("{url:?}");
            call.method = rust::syntax::ident(&call.method).to_string();
            ("rust", templates::Rust { call }.render())
        }
    };
    Some((name, text.ok()?))
}

pub(super) fn stubs(language: Language, agent: &Agent) -> Stubs<'_> {
    let methods = match language {
        Language::Python => &python::agent::METHODS,
        Language::TypeScript => &typescript::agent::METHODS,
        _ => &rust::agent::METHODS,
    };
    Stubs::new(agent, methods)
}

/// An expression of the payload's type, and the type's name if it needs importing.
fn python_value<'a>(
    payload: &'a Payload,
    types: &Types,
    value: &Value,
) -> (String, Option<&'a str>) {
    let is_plain = |shape: &Shape| match types.resolve(shape) {
        Shape::String(text) => text.format.is_none(),
        other => matches!(
            other,
            Shape::Boolean(_) | Shape::Integer(_) | Shape::Number(_)
        ),
    };
    let literal = |value: &Value| python::syntax::JSON.literal(value, "");
    if is_plain(&payload.shape) {
        return (literal(value), None);
    }
    let (name, json) = (type_name(payload), literal(&value.to_string().into()));
    let Some(Kind::Object(object)) = types.kind(&payload.shape) else {
        return (
            format!("TypeAdapter({name}).validate_json({json})"),
            Some(name),
        );
    };
    let keys = object.fields.iter().map(|field| field.name.as_str());
    let attributes = identifiers(keys, Case::Snake, python::syntax::is_reserved_attribute);
    let given = object
        .fields
        .iter()
        .zip(attributes)
        .filter_map(|(field, attribute)| {
            let argument = format!("{attribute}={}", literal(value.get(&field.name)?));
            Some(is_plain(&field.shape).then_some(argument))
        });
    let expression = match given.collect::<Option<Vec<_>>>() {
        Some(arguments) => format!("{name}({})", arguments.join(", ")),
        None => format!("{name}.from_json({json})"),
    };
    (expression, Some(name))
}
