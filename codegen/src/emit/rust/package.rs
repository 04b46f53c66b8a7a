//! Lays out a Cargo package.

use a2a_types::sources::Sources;
use proc_macro2::{Literal, TokenStream};
use quote::quote;

use super::agent::Gates;
use super::{TYPES, manifest, module_items, standalone, summary, syntax};
use crate::Result;
use crate::contract::Agent;
use crate::emit::{
    BINDINGS, Dependency, File, Language, Package, Purpose, descriptors, markdown, release,
};
use crate::ir::Protocol;

pub(crate) fn package(package: &Package, protocol: &Protocol) -> Result<Vec<File>> {
    let mut files = match (package.client_of(), package.purpose) {
        (Some(agent), _) => client(package, agent, protocol)?,
        (None, Purpose::Shared) => shared(package, protocol)?,
        _ if package.agents.is_empty() => bindings(package, package.a2a_types, protocol)?,
        _ => agents(package, protocol)?,
    };
    // Keeps a user's `cargo fmt --all` from making the output drift.
    files.push(File::new("rustfmt.toml", "disable_all_formatting = true"));
    Ok(files)
}

/// A module for each agent, over the bindings.
fn agents(package: &Package, protocol: &Protocol) -> Result<Vec<File>> {
    let mut files = vec![manifest::for_agents(package, &runtime(protocol)?.0)?];
    if package.bindings.is_none() {
        let a2a_types = package.a2a_types.map(|dependency| match dependency {
            Dependency::Path(path) if !path.starts_with('/') => {
                Dependency::Path(format!("../{path}"))
            }
            other => other.clone(),
        });
        let copy = bindings(&Package::default(), a2a_types.as_ref(), protocol)?;
        files.extend(copy.into_iter().map(|it| it.under(BINDINGS)));
    }
    let mut declarations = TokenStream::new();
    for (name, agent) in package.modules() {
        let (module, docs) = (syntax::ident(&name), syntax::docs(&summary(agent)));
        declarations.extend(quote!(#docs pub mod #module;));
        let text = syntax::print(module_items(agent, Gates::Features)?)?;
        files.push(File::new(format!("src/{name}.rs"), &text));
    }
    let check = package.bindings.map(|_| version_check(package));
    let root = quote! {
        //! Typed A2A clients and servers. The bindings that they stand on are exported here too.
        #declarations
        pub use a2a_bindings::*;
        #check
    };
    files.push(File::new("src/lib.rs", &syntax::print(root)?));
    Ok(files)
}

/// The bindings alone, with `a2a-types` as a dependency.
fn bindings(
    package: &Package,
    a2a_types: Option<&Dependency>,
    protocol: &Protocol,
) -> Result<Vec<File>> {
    let (runtime_manifest, runtime) = runtime(protocol)?;
    let mut files = Vec::from_iter(runtime.into_iter().map(|it| it.under("src")));
    files.push(manifest::for_bindings(
        package,
        &runtime_manifest,
        a2a_types,
    )?);
    if a2a_types.is_none() {
        let (model_manifest, model) = model();
        let model = model.into_iter().map(|it| it.under("src"));
        let model = model.chain([manifest::for_model(&model_manifest)?]);
        files.extend(model.map(|file| file.under(TYPES)));
    }
    Ok(files)
}

/// The bindings alone, as one crate.
fn shared(package: &Package, protocol: &Protocol) -> Result<Vec<File>> {
    let ((runtime_manifest, runtime), (model_manifest, model)) = (runtime(protocol)?, model());
    let sources = standalone::merged(runtime, model, "crate").into_iter();
    let mut files = Vec::from_iter(sources.map(|it| it.under("src")));
    files.push(manifest::for_standalone(
        package,
        [&runtime_manifest, &model_manifest],
        &files,
    )?);
    Ok(files)
}

/// One agent's client at the crate's root, and what it stands on as `bindings`.
fn client(package: &Package, agent: &Agent, protocol: &Protocol) -> Result<Vec<File>> {
    let ((runtime_manifest, runtime), (model_manifest, model)) = (runtime(protocol)?, model());
    let stubs = module_items(agent, Gates::ClientOnly)?;
    let (stubs, bindings, mut files) = match package.bindings {
        Some(_) => {
            let check = version_check(package);
            (
                stubs,
                quote!(pub use a2a_bindings as bindings; #check),
                Vec::new(),
            )
        }
        None => (
            standalone::with_own_bindings(stubs),
            // What only a server uses of the shared modules is still in them.
            quote!(
                #[allow(dead_code, unused_imports)]
                pub mod bindings;
            ),
            standalone::for_callers(package, runtime, model),
        ),
    };
    let root = quote! {
        //! A typed A2A client. The README has its skills and an example.
        /// The protocol's types, the errors, and the client that the typed one stands on.
        #bindings
        #stubs
    };
    files.push(File::new("lib.rs", &syntax::print(root)?));
    let mut files = Vec::from_iter(files.into_iter().map(|it| it.under("src")));
    files.push(match package.bindings {
        Some(_) => manifest::for_agents(package, &runtime_manifest)?,
        None => manifest::for_standalone(package, [&runtime_manifest, &model_manifest], &files)?,
    });
    let bindings = format!("{}::bindings", package.name().replace('-', "_"));
    files.extend(markdown::readme(package, Language::Rust, &bindings));
    Ok(files)
}

/// Fails the build in one line if the bindings are not those that the stubs were generated for.
pub(super) fn version_check(package: &Package) -> TokenStream {
    let [major, minor, _] = release::bindings_version().map(Literal::u32_unsuffixed);
    let bindings = match package.bindings {
        Some(Dependency::Registry { package, .. }) => package,
        _ => BINDINGS,
    };
    let message = release::mismatch(&package.name(), bindings);
    quote! {
        #[allow(dead_code, unused_imports, clippy::absurd_extreme_comparisons)]
        const _: () = {
            /// Stands in for bindings that are too old to have one.
            const BINDINGS_VERSION: [u32; 3] = [0; 3];
            {
                use a2a_bindings::*;
                assert!(BINDINGS_VERSION[0] == #major && BINDINGS_VERSION[1] >= #minor, #message);
            }
        };
    }
}

/// The runtime's manifest, and its sources with those that come from the model.
fn runtime(protocol: &Protocol) -> Result<(String, Vec<File>)> {
    let (manifest, mut files) = crate::emit::runtime("rust", "Cargo.toml");
    for (path, items) in a2a_codegen_runtime::derived::modules() {
        files.push(File::new(path, &syntax::print(items)?));
    }
    files.push(descriptors::file(protocol, Language::Rust)?);
    let version = release::bindings_version();
    for root in files.iter_mut().filter(|it| it.path == "lib.rs") {
        root.text += "\n/// The version of these bindings, which generated stubs check.\n";
        root.text += &format!("pub const BINDINGS_VERSION: [u32; 3] = {version:?};\n");
    }
    Ok((manifest, files))
}

/// The manifest and the sources of `a2a-types`.
fn model() -> (String, Vec<File>) {
    let read = crate::embedded::text::<Sources>;
    let sources = Sources::iter().filter_map(|path| {
        Some(File {
            text: read(&path)?,
            path: path.strip_prefix("src/")?.to_owned(),
        })
    });
    // `cargo package` rewrites the manifest, and keeps ours under this name.
    let manifest = read("Cargo.toml.orig").or_else(|| read("Cargo.toml"));
    (manifest.unwrap_or_default(), sources.collect())
}
