//! The readers, on what the CLI accepts and on anything at all.

use std::fs;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;

use super::constraints::allows;
use super::references::{attributes_read, may_read, path_of};
use super::*;
use crate::cli::Flavor;

fn read(text: &str) -> Json {
    parse(Path::new("main.tf"), text.as_bytes()).unwrap()
}

fn value_of(expression: &str) -> Json {
    read(&format!("a = {expression}\nb = 1\n"))["a"].clone()
}

#[test]
fn blocks_and_literals_are_read_as_the_json_syntax_has_them() {
    let text = "resource \"t\" n {\n  a = [1, -2.5e1, \"\\u00e9\\n\", null,\n true,]\n  b { c = { d: 1, \"e f\" = {} } }\n  b {}\n}";
    let body = json!({"a": [1, -25.0, "é\n", null, true], "b": [{"c": {"d": 1, "e f": {}}}, {}]});
    assert_eq!(read(text), json!({"resource": [{"t": {"n": body}}]}));
    assert_eq!(value_of("{ k = 1, k = 2 }"), json!({"k": 2}));
}

#[test]
fn any_other_expression_is_kept_as_code_without_its_comments_and_text() {
    let cases = [
        ("x ? f(1, # one.two\n y.z) : /* } */ 2", "${x?f(1,y.z):2}"),
        ("[for k, v in m : k if v]", "${[for k,v in m:k if v]}"),
        ("{ (k) = 1 }", "${{(k)=1}}"),
        ("a - 1", "${a - 1}"),
        ("\"text.x ${f(\"}\")} $${not.code} %{ if c }\"", "${(f(\"}\"),if c)}"),
        ("<<-END\n  # \" ${a.b} {\n  ${<<IN\nEND\nIN\n}\n  END", "${(a.b,())}"),
        ("a |> @future", "${a|>@future}"),
    ];
    for (expression, code) in cases {
        assert_eq!(value_of(expression), code);
    }
}

#[test]
fn what_cannot_be_read_is_named_with_its_line() {
    let cases = [
        ("a = 1\nb {\n", "line 2: a bracket is not closed"),
        ("a = (1]", "line 1: a bracket closes that is not open"),
        ("\n\na = \"x\n\"", "line 3: a string does not end"),
        ("a = <<END\nx\n", "line 3: a heredoc does not end"),
        ("/* x", "line 1: a comment does not end"),
        ("a\nb\n", "line 1: this is neither an argument nor a block"),
    ];
    for (text, problem) in cases {
        assert_eq!(parse(Path::new("main.tf"), text.as_bytes()).unwrap_err().to_string(), problem);
    }
}

#[test]
fn endless_nesting_does_not_exhaust_the_stack() {
    let nested = |open: &str, close: &str| open.repeat(50_000) + &close.repeat(50_000);
    assert!(value_of(&nested("[", "]")).is_array());
    for text in [nested("a {", "}"), format!("a = {}", nested("\"${", "}\"")), "a ".repeat(50_000) + "{}"] {
        assert!(parse(Path::new("main.tf"), text.as_bytes()).unwrap_err().to_string().contains("too deeply"));
    }
}

#[test]
fn references_give_the_attributes_that_they_read() {
    let code = "${f(pool.a[x[0]].nodes[*].id,data.pool.b.*.size,pool.c.0.name,my_pool.d.e,pool_x.f.g,pool.h)}";
    assert_eq!(attributes_read(code, "pool").collect::<Vec<_>>(), ["nodes.id", "size", "name"]);
    assert_eq!(path_of("${disks[0].size}"), "disks.size");
    assert!(may_read("${each.value.size}", "size") && may_read("${lookup(p,\"size\")}", "size"));
    assert!(!may_read("${var.size+p.size_gb+p.disk_size}", "size"));
}

#[test]
fn constraints_mean_what_they_do_to_the_cli() {
    let met = [
        "",
        "1.246",
        "= 1.246.0",
        ">=1.246.0",
        "> 1, < 2",
        "~> 1",
        "~> 1.200",
        "~> 1.246.0",
        "!= 1.245.0",
        "<= 01.246",
        "1.246.0+build",
    ];
    let unmet = ["1", ">= 1.280", "~> 1.245.0", "~> 0.9", "~> 1.247", "> 1.246", "!= 1.246", ">= 1, < 1.246"];
    for (constraints, expected) in met.map(|text| (text, true)).into_iter().chain(unmet.map(|text| (text, false))) {
        assert_eq!(allows(constraints, "1.246.0"), Some(expected), "{constraints}");
    }
    assert_eq!([allows("2.0.0-beta3", "2.0.0-beta3"), allows(">= 2", "2.0.0-beta3")], [Some(true), Some(false)]);
    assert_eq!([allows("=> 1", "1.0.0"), allows("1.x", "1.0.0"), allows("1", "latest")], [None; 3]);
}

fn configuration(files: &[(&str, &str)], test_directory: Option<&str>) -> Configuration {
    let folder = tempfile::tempdir().unwrap();
    let directory = folder.path();
    for (name, text) in files {
        fs::create_dir_all(directory.join(name).parent().unwrap()).unwrap();
        fs::write(directory.join(name), text).unwrap();
    }
    let data_directory = &directory.join(".terraform");
    Configuration::read(&Location { directory, data_directory, flavor: Flavor::OpenTofu, test_directory })
}

#[test]
fn modules_are_found_by_their_calls() {
    let manifest = r#"{"Modules": [{"Key": "a.far", "Dir": "fetched"}, {"Key": "old.far", "Dir": "stale"}]}"#;
    let files = [
        ("main.tf", "module \"a\" { source = \"./a\" }"),
        ("a/main.tf", "module \"loop\" { source = \"../a\" }\nmodule \"far\" { source = \"acme/far/oci\" }"),
        ("fetched/main.tf", "data \"far_thing\" \"x\" {}"),
        ("stale/main.tf", "data \"stale_thing\" \"x\" {}"),
        ("tests/a.tftest.hcl", "run \"set_up\" {\nmodule { source = \"./helper\" }\n}"),
        ("helper/main.tf", "provider \"helper\" { version = \"1\" }"),
        (".terraform/modules/modules.json", manifest),
    ];
    let found = configuration(&files, Some("tests"));
    assert_eq!(Vec::from_iter(found.provider_sources()), ["far", "helper"]);
    assert_eq!((found.has_missing_modules, found.version_constraints()), (false, Vec::new()));
    let before_init = configuration(&files[..6], None);
    assert!(before_init.has_missing_modules && before_init.provider_sources().is_empty());
}

#[test]
fn an_import_names_its_type_whatever_its_keys_hold() {
    let import = "import {\nto = module.a[\"x.y\"].module.b[0].pool.main[each.value.key]\n}";
    let found = configuration(&[("main.tf", import)], None);
    assert_eq!(found.addressed_types().map(|(name, _)| name).collect::<Vec<_>>(), ["pool"]);
}

fn any_literal() -> impl Strategy<Value = Json> {
    let text = || "[^$%]{0,6}";
    let scalar = prop_oneof![
        Just(Json::Null),
        any::<bool>().prop_map(Json::from),
        any::<i32>().prop_map(Json::from),
        text().prop_map(Json::from)
    ];
    scalar.prop_recursive(3, 16, 3, move |inner| {
        let objects = prop::collection::btree_map(text(), inner.clone(), 0..3);
        prop_oneof![prop::collection::vec(inner, 0..3).prop_map(Json::from), objects.prop_map(Json::from_iter)]
    })
}

/// The native syntax, with `gap` wherever a line may end.
fn written(literal: &Json, gap: &str) -> String {
    let quoted =
        |text: &str| format!("\"{}\"", text.chars().map(|one| format!("\\U{:08x}", one as u32)).collect::<String>());
    match literal {
        Json::String(text) => quoted(text),
        Json::Array(items) => {
            format!("[{gap}{}]", items.iter().map(|item| written(item, gap) + "," + gap).collect::<String>())
        }
        Json::Object(entries) => {
            let entry = |(key, value): (&String, &Json)| format!("{} = {}{gap}", quoted(key), written(value, gap));
            format!("{{{gap}{}}}", entries.iter().map(entry).collect::<String>())
        }
        other => other.to_string(),
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn a_literal_comes_back_however_its_lines_end(
        literal in any_literal(),
        gap in prop::sample::select(vec!["\n", "\r\n", " # \" }\n\n", " /* ] */ // ${\r\n"]),
    ) {
        prop_assert_eq!(value_of(&written(&literal, gap)), literal);
    }

    #[test]
    fn a_readable_file_never_hides_the_block_after_it(text in "([a{}\\[\\]()=\"$%#/*\\\\, \n]|<<a\n){0,12}") {
        let text = format!("x = {text}\n");
        if parse(Path::new("main.tf"), text.as_bytes()).is_ok() {
            prop_assert_eq!(&read(&(text + "last {}"))["last"], &json!([{}]));
        }
    }
}
