use a2a_codegen::source::{self, MAX_BYTES, MAX_DEPTH};
use serde_json::{Value, json};

use crate::support::*;

fn refusal(text: &str) -> String {
    document(text).unwrap_err().to_string()
}

#[test]
fn a_contract_reads_the_same_however_it_was_saved() {
    let text = example("awkward") + "x-notes: |\n  one\n  two\n";
    let expected = yaml(&text);
    let utf16 = |bytes: fn(u16) -> [u8; 2]| -> Vec<u8> {
        format!("\u{feff}{text}")
            .encode_utf16()
            .flat_map(bytes)
            .collect()
    };
    let folder = Folder::with(&[]);
    for (name, content) in [
        ("bom.yaml", format!("\u{feff}{text}").into_bytes()),
        ("crlf.yaml", text.replace('\n', "\r\n").into_bytes()),
        ("cr.yaml", text.replace('\n', "\r").into_bytes()),
        (
            "markers.yaml",
            format!("%YAML 1.2\n---\n{text}...\n---\n").into_bytes(),
        ),
        ("little.yaml", utf16(u16::to_le_bytes)),
        ("big.yaml", utf16(u16::to_be_bytes)),
        ("compact.json", expected.to_string().into_bytes()),
        (
            "tabs.json",
            format!("\u{feff}{expected:#}")
                .replace("\n  ", "\r\n\t")
                .into_bytes(),
        ),
    ] {
        folder.write(name, content);
        assert_eq!(
            source::read(&folder.path(name)).unwrap().value,
            expected,
            "{name}"
        );
    }
}

#[test]
fn any_json_reads_as_a_json_parser_reads_it() {
    let alphabet: Vec<_> = "a :#-\"'\\/\n\t\0\u{7f}\u{85}\u{a0}\u{2028}\u{feff}\u{ffff}财😀{[,&*<"
        .chars()
        .collect();
    let mut random = Random(1);
    for length in (0..400).map(|it| it % 8).chain([3000]) {
        let text: String = (0..length).map(|_| *random.pick(&alphabet)).collect();
        let value =
            json!({&text: [text, u64::MAX, i64::MIN, 1e300, -0.5, null, {}], "<<": {"a": 1}});
        assert_eq!(yaml(&value.to_string()), value);
        assert_eq!(yaml(&format!("{value:#}")), value);
    }
    assert_eq!(yaml(r#"["\ud83d\ude00\/", 1E2]"#), json!(["😀/", 100.0]));
}

#[test]
fn yaml_scalars_follow_version_1_2() {
    let value = yaml("[no, on, 1.2.0, 2024-01-01, '1', 0x1f, ~, True, !!str 2, 1_000, .5, inf]");
    let expected = json!([
        "no",
        "on",
        "1.2.0",
        "2024-01-01",
        "1",
        31,
        null,
        true,
        "2",
        "1_000",
        0.5,
        "inf"
    ]);
    assert_eq!(value, expected);
    assert_eq!(yaml("{200: a, true: b}"), json!({"200": "a", "true": "b"}));
}

#[test]
fn aliases_and_merges_are_expanded() {
    let value = yaml("base: &base {a: 1, b: 2}\ncopy: *base\nmerged: {<<: *base, b: 3}");
    assert_eq!(value["copy"], json!({"a": 1, "b": 2}));
    assert_eq!(value["merged"], json!({"a": 1, "b": 3}));
}

#[test]
fn every_pointer_has_a_line_and_a_column() {
    let document = document("a:\r\n  - 财务: {b/c: 1}\r\n    d: x\r\n").unwrap();
    let place = |pointer| document.locate(pointer).to_string();
    assert_eq!(place("/a/0/财务/b~1c"), "agent.yaml:2:15");
    assert_eq!(place("/a/0/d"), "agent.yaml:3:8");
    assert_eq!(place("/a/0/财务/missing"), "agent.yaml:2:5");
    assert_eq!(document.locate_key("/a/0/d").to_string(), "agent.yaml:3:5");
}

#[test]
fn an_error_shows_its_line_and_a_hint() {
    let expected = "\
error: the key `a` appears twice
 --> agent.yaml:3:1
  |
3 | a: 3
  | ^
  |
  = hint: it is first on line 1";
    assert_eq!(refusal("a: 1\nb: 2\na: 3\n"), expected);
}

#[test]
fn a_long_line_is_cut_and_its_control_characters_are_escaped() {
    let long = "x".repeat(5000);
    let text = refusal(&format!(
        r#"{{"pad": "{long}", "\u001b[2J": 1, "\u001b[2J": 2, "more": "{long}"}}"#
    ));
    assert_mentions(&text, &["agent.yaml:1:5029", r"\u{1b}[2J"]);
    assert!(text.len() < 600 && !text.contains('\u{1b}'), "{text}");
}

#[test]
fn what_json_cannot_hold_is_refused_with_its_place() {
    for (text, expected) in [
        ("", &["the document is empty"][..]),
        ("# only a comment", &["the document is empty"]),
        ("a: 1\n---\nb: 2", &["second YAML document", ":3:1"]),
        ("a: [1\nb: 2", &["invalid YAML"]),
        (
            "a: .inf\nb: 007\nc: 1e999",
            &[":1:4", "leading zero", ":3:4"],
        ),
        ("a: !include b.yaml", &["`!include`"]),
        ("[a]: 1", &["a key must be text"]),
        ("a: &a [*a]", &["inside the value that it names"]),
        ("<<: 1", &["merges only objects"]),
    ] {
        assert_mentions(refusal(text), expected);
    }
}

#[test]
fn json_is_held_to_its_own_grammar() {
    let folder = Folder::with(&[("a.json", "{\n  \"财\": 1, // why\n  \"b\": 2\n}")]);
    let error = source::read(&folder.path("a.json")).unwrap_err();
    assert_mentions(error, &["invalid JSON", "a.json:2:11", "no comments"]);
}

#[test]
fn text_that_is_not_utf8_is_refused_with_its_line() {
    let folder = Folder::with(&[]);
    folder.write("latin.yaml", b"name: a\ndescription: caf\xe9\n");
    let error = source::read_text(folder.path("latin.yaml")).unwrap_err();
    assert_mentions(error, &["latin.yaml", "line 2 is not valid UTF-8"]);
}

#[test]
fn nesting_aliases_and_size_are_bounded() {
    let nested = |depth| "[".repeat(depth) + &"]".repeat(depth);
    assert!(document(&nested(MAX_DEPTH)).is_ok());
    assert_mentions(refusal(&nested(MAX_DEPTH + 1)), &["nested deeper"]);
    assert!(document(&nested(100_000)).is_err());

    let tower = (1..200).map(|it| format!("a{it}: &a{it} [*a{}]\n", it - 1));
    assert_mentions(
        refusal(&format!("a0: &a0 1\n{}", String::from_iter(tower))),
        &["nested deeper"],
    );
    let bomb = (1..40).map(|it| format!("a{it}: &a{it} [*a{0}, *a{0}]\n", it - 1));
    assert_mentions(
        refusal(&format!("a0: &a0 1\n{}", String::from_iter(bomb))),
        &["over the limit"],
    );
    let wide = format!("a: &a {}\nb: [{}]", "x".repeat(100_000), "*a,".repeat(1000));
    assert_mentions(refusal(&wide), &["over the limit"]);

    let far = format!("? {}\n: [{}]", "k".repeat(100_000), "1,".repeat(10_000));
    assert_mentions(refusal(&far), &["under keys this long"]);

    let large = " ".repeat(MAX_BYTES + 1);
    let (folder, site) = (
        Folder::with(&[("a.json", &large)]),
        Site::serve(&[("/a.json", &large)]),
    );
    for source in [folder.path("a.json"), format!("{}/a.json", site.url)] {
        assert_mentions(
            source::read(&source).unwrap_err(),
            &["larger than the limit of 32 MiB"],
        );
    }
}

#[test]
fn a_base_url_stands_for_its_card() {
    let site = Site::serve(&[
        ("/.well-known/agent-card.json", "<!doctype html>"),
        ("/.well-known/agent.json", r#"{"at": "origin"}"#),
        ("/team/.well-known/agent-card.json", r#"{"at": "mount"}"#),
        ("/moved.json", ">/files/card.json"),
        ("/files/card.json", r#"{"at": "file"}"#),
    ]);
    let at = |path| -> Value {
        source::read(&format!("{}{path}", site.url)).unwrap().value["at"].take()
    };
    assert_eq!(at(""), "origin");
    assert_eq!(at("/team/"), "mount");
    assert_eq!(at("/rpc"), "origin");
    assert_eq!(at("/moved.json"), "file");
}

#[test]
fn a_failed_discovery_lists_what_it_tried_and_no_secret() {
    let site = Site::serve(&[]);
    let url = site.url.replace("//", "//ann:secret@") + "/?key=secret";
    let error = source::read(&url).unwrap_err().to_string();
    assert_mentions(
        &error,
        &["agent-card.json: HTTP 404", "agent.json: HTTP 404"],
    );
    assert!(!error.contains("secret"), "{error}");
}
