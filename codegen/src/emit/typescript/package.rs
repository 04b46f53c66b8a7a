//! Lays out an npm package.

use serde_json::{Map, Value, json};

use super::{Imports, agent, bindings, module};
use crate::contract::Agent;
use crate::emit::layout::quote;
use crate::emit::release::{self, Release};
use crate::emit::{
    BINDINGS, Dependency, File, Language, Package, Purpose, callers, kebab, markdown,
};
use crate::ir::Protocol;
use crate::{Error, Result};

const VERSION_CHECK: &str = "version-check";

pub(crate) fn package(package: &Package, protocol: &Protocol) -> Result<Vec<File>> {
    let (manifest, runtime) = crate::emit::runtime("typescript", "package.json");
    let (mut files, mut runtime): (Vec<_>, Vec<_>) = runtime
        .into_iter()
        .partition(|it| !it.path.ends_with(".ts"));
    runtime.extend(bindings(protocol)?);
    declare_version(&mut runtime);
    let mut manifest: Value = serde_json::from_str(&manifest).map_err(Error::new)?;
    let imports = match (package.bindings, package.purpose) {
        (Some(dependency), _) => depend(&mut manifest, dependency)?,
        (None, Purpose::Client) => {
            let runtime = for_callers(package, &mut manifest, runtime);
            files.extend(runtime.into_iter().map(|file| file.under("src/bindings")));
            Imports::Copy("./bindings")
        }
        (None, _) => {
            files.extend(runtime.into_iter().map(|file| file.under("src")));
            Imports::Copy("../..")
        }
    };
    for (module, agent) in package.modules() {
        let stubs = stubs(package, agent, imports)?.into_iter();
        if package.purpose == Purpose::Client {
            files.extend(stubs.map(|file| file.under("src")));
            manifest["exports"]["."] = "./dist/index.js".into();
            continue;
        }
        let folder = kebab(&module);
        files.extend(stubs.map(|file| file.under(&format!("src/agents/{folder}"))));
        for (path, entry) in [("", "index"), ("/server", "server")] {
            manifest["exports"][format!("./{folder}{path}")] =
                format!("./dist/agents/{folder}/{entry}.js").into();
        }
    }
    if package.purpose == Purpose::Client {
        drop_unused_peers(&mut manifest, &files);
    }
    offer_commonjs(&mut manifest);
    manifest["name"] = package.name().into();
    for (key, text) in Release::of(package)?.fields() {
        // npm's word for a package that grants no licence.
        manifest[key] = text.unwrap_or("UNLICENSED").into();
    }
    files.push(File::json("package.json", &manifest));
    let bindings = match imports {
        Imports::Copy(_) => format!("{}/bindings", package.name()),
        Imports::Package(name) => name.to_owned(),
    };
    files.extend(markdown::readme(package, Language::TypeScript, &bindings));
    Ok(files)
}

/// Gives the CommonJS build to loaders that cannot `require` an ES module, and to no other.
fn offer_commonjs(manifest: &mut Value) {
    let exports = manifest["exports"].as_object_mut().into_iter().flatten();
    for (_, target) in exports {
        let module = target.as_str().unwrap_or_default();
        *target = json!({
            "types": module.replace(".js", ".d.ts"),
            "module-sync": module,
            "require": module.replacen("dist", "dist/cjs", 1),
            "default": module,
        });
    }
}

fn stubs(package: &Package, agent: &Agent, imports: Imports) -> Result<Vec<File>> {
    let mut files = agent::files(agent, imports, package.purpose)?;
    if !agent.types.definitions.is_empty() {
        let docs = format!("The payloads of {}.", agent.card.name);
        let types = module::module(&agent.types, &docs, &imports.of("schema"));
        files.push(File::render("types.ts", &types)?);
    }
    if let Imports::Package(bindings) = imports {
        let [major, minor, _] = release::bindings_version();
        let check = a2a_codegen_templates::typescript::VersionCheck {
            bindings,
            major,
            minor,
            message: quote(&release::mismatch(&package.name(), bindings)),
        };
        files.push(File::render(format!("{VERSION_CHECK}.ts"), &check)?);
    }
    Ok(files)
}

fn declare_version(runtime: &mut [File]) {
    let version = release::bindings_version();
    for root in runtime.iter_mut().filter(|it| it.path == "index.ts") {
        root.text += "\n/** The version of these bindings, which generated stubs check. */\n";
        root.text += &format!("export const BINDINGS_VERSION = {version:?} as const;\n");
    }
}

/// Makes the manifest that of a package which imports its bindings.
fn depend<'a>(manifest: &mut Value, dependency: &'a Dependency) -> Result<Imports<'a>> {
    let (name, wanted) = match dependency {
        Dependency::Registry {
            package, version, ..
        } => {
            let is_bare = version.starts_with(|first: char| first.is_ascii_digit());
            (
                &**package,
                format!("{}{version}", if is_bare { "^" } else { "" }),
            )
        }
        Dependency::Path(path) => (BINDINGS, format!("file:{path}")),
        Dependency::Git {
            subdirectory: Some(_),
            ..
        } => {
            let cause = "npm cannot install a subdirectory of a repository";
            return Err(Error::at("bindings", cause));
        }
        Dependency::Git {
            url,
            rev: Some(rev),
            ..
        } => (BINDINGS, format!("git+{url}#{rev}")),
        Dependency::Git { url, .. } => (BINDINGS, format!("git+{url}")),
    };
    manifest["exports"] = json!({});
    manifest["dependencies"] = json!({ name: wanted });
    manifest["sideEffects"] = json!([format!("**/{VERSION_CHECK}.js")]);
    if let Some(fields) = manifest.as_object_mut() {
        fields.shift_remove("browser");
    }
    Ok(Imports::Package(name))
}

/// The callers' part of the runtime. Moves the manifest's paths into `bindings/`.
fn for_callers(package: &Package, manifest: &mut Value, mut runtime: Vec<File>) -> Vec<File> {
    if !package.has_conditions() {
        callers::leave_out(&mut runtime, &["conditions"], &["core/schema.ts"]);
    }
    if !package.has_grpc() {
        callers::leave_out(&mut runtime, &["grpc"], &[]);
        if let Some(exports) = manifest["exports"].as_object_mut() {
            exports.shift_remove("./grpc");
        }
    }
    let mut exports = Map::new();
    let mut entry_points = Vec::new();
    for (name, target) in manifest["exports"].as_object().into_iter().flatten() {
        if !callers::is_left_out(&target.to_string()) {
            entry_points
                .extend(modules_in(&target.to_string()).map(|it| it.replace("./dist/", "")));
            exports.insert(name.replacen('.', "./bindings", 1), target.clone());
        }
    }
    manifest["exports"] = exports.into();
    *manifest = (manifest
        .to_string()
        .replace("./dist/", "./dist/bindings/")
        .parse())
    .unwrap_or_default();
    let entry_points = Vec::from_iter(entry_points.iter().map(String::as_str));
    callers::reachable(runtime, &entry_points, |file| {
        let modules = modules_in(&file.text);
        Vec::from_iter(modules.map(|it| callers::beside(&file.path, it.split('/'))))
    })
}

/// The source of each module that a text names by a relative path in quotes.
fn modules_in(text: &str) -> impl Iterator<Item = String> {
    let specifiers = text.split('"').filter(|it| it.starts_with('.'));
    specifiers.filter_map(|it| Some(format!("{}.ts", it.strip_suffix(".js")?)))
}

/// Removes the optional packages that no file names, such as the database drivers.
fn drop_unused_peers(manifest: &mut Value, files: &[File]) {
    let peers = manifest["peerDependencies"]
        .as_object()
        .into_iter()
        .flatten();
    let is_unused = |name: &String| !files.iter().any(|it| it.text.contains(&quote(name)));
    let unused = Vec::from_iter(peers.map(|(name, _)| name.clone()).filter(is_unused));
    for list in [
        "peerDependencies",
        "peerDependenciesMeta",
        "devDependencies",
    ] {
        if let Some(Value::Object(packages)) = manifest.get_mut(list) {
            packages.retain(|name, _| {
                !unused
                    .iter()
                    .any(|it| it == name.trim_start_matches("@types/"))
            });
        }
    }
}
