//! The modules of the Rust bindings that come from tables: the service, the client's methods and
//! the store's statements.

use std::collections::BTreeSet;

use a2a_types::{OPERATIONS, Operation};
use heck::{ToShoutySnakeCase, ToSnakeCase};
use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};

use super::sql::Statements;

fn ident(name: &str) -> Ident {
    format_ident!("{name}")
}

fn docs(text: &str) -> TokenStream {
    let line = format!(" {text}");
    quote!(#[doc = #line])
}

fn method(operation: &Operation) -> Ident {
    ident(&operation.name.to_snake_case())
}

/// The messages that signatures name. A stream's type stands for its events.
fn messages() -> impl Iterator<Item = Ident> {
    let is_event = |name: &&str| {
        OPERATIONS
            .iter()
            .any(|it| it.streaming && it.response == *name)
    };
    BTreeSet::from_iter(OPERATIONS.iter().flat_map(|it| [it.request, it.response]))
        .into_iter()
        .filter(move |name| !is_event(name))
        .map(ident)
}

pub(super) fn service() -> TokenStream {
    let messages = messages();
    let methods = OPERATIONS.iter().map(|operation| {
        let (docs, method, request) = (
            docs(operation.description),
            method(operation),
            ident(operation.request),
        );
        let response = ident(if operation.streaming {
            "EventStream"
        } else {
            operation.response
        });
        let name = operation.name;
        quote! {
            #docs
            fn #method(&self, request: #request, call: &CallContext)
                -> impl Future<Output = Result<#response, Error>> + Send
            {
                ready(Err(not_offered(#name)))
            }
        }
    });
    let arms = OPERATIONS.iter().map(|operation| {
        let (variant, method) = (ident(operation.name), method(operation));
        let reply = ident(if operation.streaming {
            "stream"
        } else {
            "unary"
        });
        quote! { ServiceRequest::#variant(request) => Reply::#reply(service.#method(request, call).await?), }
    });
    let each = |part: fn(&Operation) -> Ident| Vec::from_iter(OPERATIONS.iter().map(part));
    let variants = each(|it| ident(it.name));
    let constants = each(|it| ident(&it.name.to_shouty_snake_case()));
    let requests = each(|it| ident(it.request));
    let descriptions = OPERATIONS.iter().map(|it| docs(it.description));
    quote! {
        //! What a server implements: one method for each operation.
        use std::future::ready;
        use a2a_types::{Error, ErrorKind, Operation, operations, tables, #(#messages),*};
        use super::invocation::{Params, Reply, Replying};
        use super::{CallContext, EventStream};

        /// The protocol's operations. Implement those that the agent offers, as `async fn`.
        #[allow(unused_variables)]
        pub trait Service: Send + Sync + 'static {
            /// Runs once, before the first call.
            fn start(&self) -> impl Future<Output = Result<(), Error>> + Send {
                ready(Ok(()))
            }
            /// Runs when the server stops taking work, to let what is running end.
            fn drain(&self) -> impl Future<Output = ()> + Send {
                ready(())
            }
            /// Whether the agent can serve calls.
            fn healthy(&self) -> impl Future<Output = bool> + Send {
                ready(true)
            }
            /// Whether work is going on that no call waits for.
            fn busy(&self) -> bool {
                false
            }
            /// Answers any request when nobody needs the result's type, so JSON at hand can go as it is.
            #[doc(hidden)]
            fn answer_untyped<'a>(&'a self, request: ServiceRequest, call: &'a CallContext) -> Replying<'a> {
                Box::pin(invoke(self, request, call))
            }
            #(#methods)*
        }

        /// The request of any operation.
        #[derive(Debug, Clone, PartialEq)]
        #[allow(clippy::large_enum_variant)]
        pub enum ServiceRequest { #(#descriptions #variants(#requests)),* }

        impl ServiceRequest {
            /// The operation that it asks for.
            pub fn operation(&self) -> &'static Operation {
                match self { #(Self::#variants(_) => &operations::#constants),* }
            }

            pub(super) fn tenant(&self) -> Option<&str> {
                match self { #(Self::#variants(request) => request.tenant.as_deref()),* }
            }

            pub(super) fn decode(operation: &Operation, params: Params, version: &str) -> Result<Self, Error> {
                #(if *operation == operations::#constants { return params.decode(version).map(Self::#variants); })*
                Err(not_offered(operation.name))
            }
        }

        /// Calls the method of `service` that carries out `request`.
        pub(crate) async fn invoke<S: Service + ?Sized>(
            service: &S,
            request: ServiceRequest,
            call: &CallContext,
        ) -> Result<Reply, Error> {
            match request {
                #(#arms)*
            }
        }

        fn not_offered(operation: &str) -> Error {
            let message = tables::server::not_offered(operation);
            Error::new(ErrorKind::UnsupportedOperation, message)
        }
    }
}

pub(super) fn client() -> TokenStream {
    let messages = messages();
    let methods = OPERATIONS.iter().map(|operation| {
        let (docs, method, request) = (docs(operation.description), method(operation), ident(operation.request));
        let constant = ident(&operation.name.to_shouty_snake_case());
        let response = ident(if operation.streaming { "Events" } else { operation.response });
        quote! {
            #docs
            pub async fn #method(&self, request: impl Into<#request>) -> Result<#response, ClientError> {
                let request = ClientRequest::#request(request.into());
                match self.channel.call(&operations::#constant, request.into(), &self.options).await? {
                    ClientResponse::#response(response) => Ok(response),
                    _ => Err(wrong_response(&operations::#constant)),
                }
            }
        }
    });
    let unary = || OPERATIONS.iter().filter(|it| !it.streaming);
    let requests = BTreeSet::from_iter(OPERATIONS.iter().map(|it| ident(it.request)));
    let responses = BTreeSet::from_iter(unary().map(|it| ident(it.response)));
    let names = responses.iter().map(Ident::to_string);
    quote! {
        //! What a client offers: one method for each operation.
        use a2a_types::{Operation, Violation, #(#messages,)* operations};
        use super::{Client, ClientError, Events};

        impl Client { #(#methods)* }

        /// The request of any operation. It serializes as the message that it holds.
        #[derive(Debug, Clone, serde::Serialize)]
        #[serde(untagged)]
        #[non_exhaustive]
        #[allow(missing_docs, clippy::large_enum_variant)]
        pub enum ClientRequest { #(#requests(#requests)),* }

        impl ClientRequest {
            /// The tenant that the request names.
            pub fn tenant(&self) -> Option<&str> {
                let tenant = match self { #(Self::#requests(request) => &request.tenant),* };
                tenant.as_deref().filter(|tenant| !tenant.is_empty())
            }
            pub(super) fn set_tenant(&mut self, tenant: String) {
                match self { #(Self::#requests(request) => request.tenant = Some(tenant)),* }
            }
        }

        /// The response of any operation.
        #[non_exhaustive]
        #[allow(missing_docs, clippy::large_enum_variant)]
        pub enum ClientResponse { Events(Events), #(#responses(#responses)),* }

        impl ClientResponse {
            /// Reads the response of an operation that has one answer.
            pub fn from_json(operation: &Operation, json: &[u8]) -> Result<Self, Violation> {
                match operation.response {
                    #(#names => #responses::from_json(json).map(Self::#responses),)*
                    _ => Err(Violation::new("", "the operation answers with a stream")),
                }
            }
        }

        pub(super) fn wrong_response(operation: &Operation) -> ClientError {
            let cause = "an interceptor or a transport gave a response of another type";
            ClientError::malformed(a2a_types::tables::client::malformed(operation.name, cause))
        }
    }
}

pub(super) fn sql() -> TokenStream {
    let Statements { shared, others } = Statements::load();
    let names: Vec<_> = shared.iter().map(|(name, ..)| ident(name)).collect();
    let on_one_line = |text: &String| text.lines().map(str::trim).collect::<Vec<_>>().join(" ");
    let sqlite = shared.iter().map(|(_, text, _)| on_one_line(text));
    let postgres = shared.iter().map(|(.., text)| on_one_line(text));
    let others = others.iter().map(|(name, text)| {
        let (feature, text) = (name.split('_').next(), on_one_line(text));
        let name = ident(&name.to_shouty_snake_case());
        quote!(#[cfg(feature = #feature)] pub const #name: &str = #text;)
    });
    quote! {
        //! The statements of the task store. They are the same in every language.

        /// The statements that both databases have, in the spelling of one.
        pub struct Statements { #(pub #names: &'static str),* }
        #[cfg(feature = "sqlite")]
        pub const SQLITE: Statements = Statements { #(#names: #sqlite),* };
        #[cfg(feature = "postgres")]
        pub const POSTGRES: Statements = Statements { #(#names: #postgres),* };
        #(#others)*
    }
}
