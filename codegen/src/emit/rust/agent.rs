//! Emits an agent's typed server and client.

use proc_macro2::{Ident, Literal, TokenStream};
use quote::quote;

use super::syntax::{self, docs, ident};
use super::types::{json_literal, raw_literal};
use crate::Result;
use crate::contract::{Agent, Payload, Question};
use crate::emit::layout::indented_json;
use crate::emit::skills::{CardSource, Methods, Stubs, TypedSkill, type_name};
use crate::ir::names::{Case, identifiers};

pub(crate) const METHODS: Methods = Methods {
    case: Case::Snake,
    is_reserved: |name| {
        let members = ["client", "clone", "connect", "into", "new", "try_into"];
        syntax::is_reserved(name) || members.contains(&name)
    },
};

/// What decides whether the client and the server are compiled.
#[derive(Clone, Copy)]
pub(super) enum Gates {
    /// The features of our own package.
    Features,
    /// Nothing: the code is included in a crate whose features we do not know.
    None,
    /// Nothing, since there is only the client.
    ClientOnly,
}

impl Gates {
    fn on(self, feature: &str) -> TokenStream {
        match self {
            Self::Features => quote!(#[cfg(feature = #feature)]),
            Self::None | Self::ClientOnly => TokenStream::new(),
        }
    }
}

/// The items of the agent's module, beside its `types`.
pub(super) fn items(agent: &Agent, gates: Gates) -> Result<TokenStream> {
    let stubs = Stubs::new(agent, &METHODS);
    let client = half("client", gates, &stubs, client(&stubs));
    let server = half("server", gates, &stubs, server(&stubs));
    let skills = stubs.typed.iter().map(description);
    let skills = skills.collect::<Result<TokenStream>>()?;
    let import = (!stubs.typed.is_empty()).then(|| {
        quote!(
            use a2a_bindings::skills;
        )
    });
    if matches!(gates, Gates::ClientOnly) {
        return Ok(quote!(#import #client #skills));
    }
    let cards = cards(agent)?;
    Ok(quote!(#import #client #server #skills #cards))
}

/// The module `client` or `server`, whose items the agent's module exports.
fn half(name: &str, gates: Gates, stubs: &Stubs, items: TokenStream) -> TokenStream {
    let (gate, module) = (gates.on(name), ident(name));
    let import = match (stubs.typed.is_empty(), name) {
        (true, "client") => TokenStream::new(),
        (true, _) => quote!(
            use a2a_bindings::skills;
            use super::*;
        ),
        (false, _) => quote!(
            use super::*;
        ),
    };
    quote!(#gate pub use #module::*; #gate mod #module { #import #items })
}

fn type_of(payload: &Payload) -> TokenStream {
    if let Some(own) = payload.rust_type.as_ref().and_then(|it| it.parse().ok()) {
        return own;
    }
    let name = ident(type_name(payload));
    quote!(types::#name)
}

fn output_of(typed: &TypedSkill) -> TokenStream {
    typed.skill.output.as_ref().map_or(quote!(()), type_of)
}

fn optional(value: Option<impl quote::ToTokens>) -> TokenStream {
    value.map_or(quote!(None), |value| quote!(Some(#value)))
}

fn handlers(stubs: &Stubs) -> TokenStream {
    let name = ident(&stubs.handlers);
    let methods = stubs.typed.iter().map(|typed| {
        let (docs, method) = (docs(&typed.summary()), ident(&typed.method));
        let (input, output) = (type_of(typed.input), output_of(typed));
        let context = ident(&typed.context);
        quote! {
            #docs
            fn #method(&self, request: #input, context: #context)
                -> impl std::future::Future<Output = Result<#output, skills::Stop>> + Send;
        }
    });
    let contexts = stubs.typed.iter().map(|typed| {
        let docs = docs(&format!("The context of `{}`.", typed.method));
        let (context, marker) = (ident(&typed.context), ident(&typed.marker));
        quote!(#docs pub type #context = skills::SkillContext<#marker>;)
    });
    quote! {
        /// A method for each typed skill, to implement with `async fn`. It returns the output, or
        /// a `Stop` such as a question.
        #[allow(clippy::wrong_self_convention)]
        pub trait #name: Send + Sync + 'static { #(#methods)* }
        #(#contexts)*
    }
}

fn server(stubs: &Stubs) -> TokenStream {
    let (mut generics, mut parameters) = (Vec::new(), Vec::new());
    let (mut share, mut plain) = (None, None);
    if !stubs.typed.is_empty() {
        let handlers = ident(&stubs.handlers);
        generics.push(quote!(H: #handlers));
        parameters.push(quote!(handlers: H));
        share = Some(quote!(let handlers = std::sync::Arc::new(handlers);));
    }
    if stubs.needs_on_message() {
        generics.push(quote! {
            F: std::future::Future<Output: a2a_bindings::IntoOutcome> + Send + 'static
        });
        parameters.push(quote! {
            on_message: impl Fn(a2a_bindings::Message, a2a_bindings::Context) -> F
                + Send + Sync + 'static
        });
        plain = Some(quote!(.on_message(on_message)));
    }
    let routes = stubs.typed.iter().map(|typed| {
        let method = ident(&typed.method);
        quote! {
            skills::SkillRoute::new(&handlers, |handlers, request, context| async move {
                H::#method(&handlers, request, context).await
            })
        }
    });
    let extended_card = stubs.agent.extended_card.as_ref();
    let extended_card = optional(extended_card.map(|_| quote!(EXTENDED_CARD)));
    let timeout = optional(stubs.message_timeout_seconds().map(Literal::u32_unsuffixed));
    let handlers = (!stubs.typed.is_empty()).then(|| handlers(stubs));
    quote! {
        #handlers
        /// The agent, to `configure` and `build`. The messages that call no typed skill go to
        /// `on_message`.
        pub fn agent<#(#generics),*>(#(#parameters),*) -> skills::SkillAgent {
            #share
            let contract = skills::SkillContract {
                card: CARD,
                extended_card: #extended_card,
                routes: Vec::from([#(#routes),*]),
                message_timeout_seconds: #timeout,
            };
            skills::SkillAgent::new(contract) #plain
        }
    }
}

fn client(stubs: &Stubs) -> TokenStream {
    let name = ident(&stubs.client);
    let methods = stubs.typed.iter().map(|typed| {
        let (method, follow) = (ident(&typed.method), ident(&typed.follow_method));
        let (input, marker) = (type_of(typed.input), ident(&typed.marker));
        let follow_docs = format!(
            "Rejoins a task of `{}`, from its first chunk.",
            typed.method
        );
        let (docs, follow_docs) = (docs(&typed.summary()), docs(&follow_docs));
        let deprecated = typed
            .deprecation()
            .map(|note| quote!(#[deprecated = #note]));
        quote! {
            #docs
            #deprecated
            pub fn #method(&self, request: #input) -> skills::SkillCall<#marker> {
                skills::SkillCall::new(&self.0, &request)
            }
            #follow_docs
            pub fn #follow(&self, task_id: impl Into<String>) -> skills::SkillCall<#marker> {
                skills::SkillCall::follow(&self.0, task_id)
            }
        }
    });
    quote! {
        /// Calls the agent. Await a method's call for the result, or take its chunks first.
        #[derive(Clone, Debug)]
        pub struct #name(a2a_bindings::Client);
        #[allow(clippy::wrong_self_convention)]
        impl #name {
            /// Calls through a client that has credentials or other settings of your own.
            pub fn new(client: a2a_bindings::Client) -> Self { Self(client) }
            /// Discovers the agent at `url`, with the default settings.
            pub async fn connect(url: &str) -> Result<Self, a2a_bindings::ClientError> {
                a2a_bindings::Client::connect(url).await.map(Self)
            }
            /// The client underneath, for plain messages and the protocol's operations.
            pub fn client(&self) -> &a2a_bindings::Client { &self.0 }
            #(#methods)*
        }
    }
}

fn part_type(payload: &Payload) -> TokenStream {
    let (media_type, name) = (&payload.media_type, type_name(payload));
    quote!(skills::PartType::new(#media_type, types::SCHEMAS.payload(#name)))
}

fn description(typed: &TypedSkill) -> Result<TokenStream> {
    let (skill, marker) = (typed.skill, ident(&typed.marker));
    let (id, docs) = (&skill.id, docs(&typed.summary()));
    let (input, output) = (type_of(typed.input), output_of(typed));
    let chunk = skill.stream.as_ref();
    let chunk = chunk.map_or(quote!(skills::NoChunk), type_of);
    let input_part = part_type(typed.input);
    let output_part = skill.output.iter().map(part_type);
    let chunk_part = skill.stream.iter().map(part_type);
    let [input_metadata, output_metadata] = [&skill.input_metadata, &skill.output_metadata]
        .map(|it| it.as_ref().map_or(quote!(skills::NoMetadata), type_of));
    let input_metadata_part = skill.input_metadata.iter().map(part_type);
    let output_metadata_part = skill.output_metadata.iter().map(part_type);
    let [input_files, output_files] = [&skill.input_files, &skill.output_files].map(|files| {
        (!files.is_empty())
            .then(|| quote!(&[#(#files),*]))
            .into_iter()
    });
    let timeout = skill.timeout_seconds.map(Literal::u32_unsuffixed);
    let timeout = timeout.into_iter();

    let names = skill.asks.iter().map(|question| question.name.as_str());
    let names = identifiers(names, Case::Shouting, |_| false);
    let names = Vec::from_iter(names.iter().map(|name| ident(name)));
    let (mut questions, mut asks) = (None, None);
    if !names.is_empty() {
        let constants = names.iter().zip(&skill.asks).map(question);
        let constants = constants.collect::<Result<TokenStream>>()?;
        questions = Some(quote!(impl #marker { #constants }));
        asks = Some(quote!(const ASKS: &[&dyn skills::AnyAsk] = &[#(&Self::#names),*];));
    }
    Ok(quote! {
        #docs
        #[derive(Clone, Copy, Debug)]
        pub enum #marker {}
        #questions
        impl skills::Skill for #marker {
            type Input = #input;
            type Output = #output;
            type Chunk = #chunk;
            type InputMetadata = #input_metadata;
            type OutputMetadata = #output_metadata;
            const ID: &str = #id;
            const INPUT: skills::PartType<Self::Input> = #input_part;
            #(const OUTPUT: Option<skills::PartType<Self::Output>> = Some(#output_part);)*
            #(const CHUNK: Option<skills::PartType<Self::Chunk>> = Some(#chunk_part);)*
            #asks
            #(const INPUT_FILES: &[&str] = #input_files;)*
            #(const OUTPUT_FILES: &[&str] = #output_files;)*
            #(const INPUT_METADATA: Option<skills::PartType<Self::InputMetadata>> = Some(#input_metadata_part);)*
            #(const OUTPUT_METADATA: Option<skills::PartType<Self::OutputMetadata>> = Some(#output_metadata_part);)*
            #(const TIMEOUT_SECONDS: Option<u32> = Some(#timeout);)*
        }
    })
}

fn question((constant, question): (&Ident, &Question)) -> Result<TokenStream> {
    let (name, answer) = (&question.name, &question.answer);
    let (of, part, schema) = (
        type_of(answer),
        part_type(answer),
        json_literal(&answer.schema)?,
    );
    Ok(quote! {
        /// A question that the skill may ask.
        pub const #constant: skills::Ask<Self, #of> = skills::Ask::new(#name, #part, #schema);
    })
}

fn cards(agent: &Agent) -> Result<TokenStream> {
    let literal = |card| match CardSource::of(agent, card) {
        CardSource::Literal(card) => raw_literal(indented_json(&card)),
        CardSource::Text(text) => raw_literal(text),
    };
    let card = literal(&agent.card)?;
    let extended = agent.extended_card.as_ref().map(literal).transpose()?;
    let extended = extended.into_iter();
    Ok(quote! {
        /// The Agent Card, as JSON. The server replaces its interface with those that it serves.
        pub const CARD: &str = #card;
        #(
            /// The card for authenticated callers, as JSON.
            pub const EXTENDED_CARD: &str = #extended;
        )*
    })
}
