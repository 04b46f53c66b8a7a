//! A contract whose card repeats its definitions until it is large.

use a2a_codegen::{Dependency, Target};
use serde_json::{Value, json};

use crate::support::*;

#[test]
fn a_large_contract_gives_the_same_as_its_card() {
    let shared = json!({"$ref": "#/$defs/Shared"});
    let skill = |index: usize| {
        let input = json!({"required": ["own"], "properties": {"own": shared}});
        json!({"id": format!("s{index}"), "input": input, "output": shared, "asks": {"more": shared}})
    };
    let note = json!({"type": "string", "examples": ["it's ".repeat(20_000)]});
    let contract = json!({
        "name": "Large",
        "version": "1.0.0",
        "skills": Value::from_iter((0..4).map(skill)),
        "$defs": {"Shared": {"properties": {"note": {"$ref": "#/$defs/Note"}}}, "Note": note},
    });
    let agent = load(&contract).unwrap();
    let mut card = json!(agent.card);
    card["supportedInterfaces"] =
        yaml("[{url: 'https://a.example', protocolBinding: JSONRPC, protocolVersion: '1.0'}]");
    let from_card = load(&card).unwrap();
    assert!(essence(&agent) == essence(&from_card));

    for language in LANGUAGES {
        let folder = Folder::with(&[("a.json", &contract.to_string())]);
        let mut target = Target::new(language, folder.path("out")).source(folder.path("a.json"));
        target.bindings = Some(Dependency::Path("../bindings".into()));
        target.generate().unwrap();
        let files = emit(from_card.clone(), language).unwrap();
        let stubs = Vec::from_iter(files.iter().filter(|it| it.path.contains("large")));
        assert!(
            stubs
                .iter()
                .any(|it| it.text.lines().any(|line| line.len() > 1 << 20))
        );
        for file in stubs {
            assert!(
                folder
                    .read(&format!("out/{}", file.path))
                    .ends_with(&file.text),
                "{}",
                file.path
            );
        }
    }
}
