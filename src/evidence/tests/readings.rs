//! Wordings and names that are easy to misread.

use super::*;
use crate::evidence::code::comments;

/// The names that `item` loses when the file at `path` goes from `before` to `after`. An empty `after` removes it.
fn lost(item: &str, path: &str, before: &str, after: &str) -> Vec<String> {
    let repo = Repo::new();
    repo.write(path, before);
    repo.record(&[item]);
    repo.commit("Start");
    if after.is_empty() {
        repo.remove(path)
    } else {
        repo.write(path, after)
    }
    let verdict = examine(&repo.project(), &[claim(item)], Patience::Wait).unwrap().remove(0);
    verdict.lapses.into_iter().map(|lapse| lapse.name).collect()
}

#[test]
fn a_value_counts_only_if_it_is_stated_of_that_constant() {
    let cases = [
        ("See issue 10 before touching RANDOMNESS_LEN", "RANDOMNESS_LEN = 10", false),
        ("RANDOMNESS_LEN is explained in #10", "RANDOMNESS_LEN = 10", false),
        ("Run all 10 checks before touching RANDOMNESS_LEN", "RANDOMNESS_LEN = 10", false),
        ("Wait 5 seconds before a retry (DELAY)", "DELAY = 5", true),
        ("Stripe max retries is 3 on their side", "MAX_RETRIES = 3", false),
        ("Stripe makes 3 retries", "MAX_RETRIES = 3", false),
        ("Max retries is 3", "MAX_RETRIES = 3", true),
        ("The load balancer timeout is 30 seconds", "TIMEOUT = 30", false),
        ("The load balancer has a 30 second timeout", "TIMEOUT = 30", false),
        ("Stripe's default timeout is 30 seconds", "TIMEOUT = 30", false),
        ("The load balancer timeout is 30 seconds", "LOAD_BALANCER_TIMEOUT = 30", true),
        ("The database pool size is 10", "POOL_SIZE = 10", true),
        ("Conversation names are cut to 32 characters", "CONVERSATION_NAME_LENGTH = 32", true),
        ("Slack channel names are cut to 32 characters", "NAME_LENGTH = 32", false),
        ("DEFAULT_MODEL is gpt-5.6-luna", "DEFAULT_MODEL = 'gpt-5.6-luna'", true),
        ("The default model is gpt-5.6-luna", "DEFAULT_MODEL = 'gpt-5.6-luna'", true),
        ("The embedding model is gpt-5.6-luna", "DEFAULT_MODEL = 'gpt-5.6-luna'", false),
        ("DEFAULT_MODEL is not gpt-5.6-luna", "DEFAULT_MODEL = 'gpt-5.6-luna'", false),
        ("DEFAULT_MODEL = small", "DEFAULT_MODEL = 'small'", true),
        ("NEG_V = -1", "NEG_V = -1", true),
        ("`NEG_V = -1`", "NEG_V = -1", true),
        ("NEG_V is 5", "NEG_V = -5", false),
        (r#"PARTS is "a|b""#, r#"PARTS = "a|b""#, true),
        (r#"`PARTS = "a|b"`"#, r#"PARTS = "a|b""#, true),
        (r#"PATTERN is "^a.*(b)$""#, r#"PATTERN = r"^a.*(b)$""#, true),
        ("PATTERN is `^a.*(b)$`", r#"PATTERN = "^a.*(b)$""#, true),
        (r#"GREETING is "it's""#, r#"GREETING = "it's""#, true),
    ];
    let mut wrong = Vec::new();
    for (item, before, is_outdated) in cases {
        let (constant, _) = before.split_once(' ').unwrap();
        let expected = if is_outdated { vec![constant] } else { Vec::new() };
        if lost(item, "a.py", before, &format!("{constant} = 1")) != expected {
            wrong.push(item);
        }
    }
    assert_eq!(wrong, [""; 0]);
}

#[test]
fn an_unusual_path_is_read_whole() {
    let mut paths = vec!["lib/a,b.py", "日本語.py", "my file.py", "lib/it's.py"];
    if cfg!(unix) {
        paths.push("lib/a|b.py");
    }
    for path in paths {
        let item = format!("See `{path}`");
        assert_eq!(lost(&item, path, "pass", ""), [path]);
        assert_eq!(lost(&item, "lib/a.py", "pass", ""), [""; 0]);
    }
    assert_eq!(lost("See `a.py,b.py`", "b.py", "pass", ""), ["b.py"]);
    for path in ["lib/[id].tsx", "app/(shop)/[[...slug]]/page.tsx"] {
        assert_eq!(lost(&format!("See {path}."), path, "pass", ""), [path]);
    }
}

#[test]
fn modules_classes_and_names_in_any_script_are_found() {
    assert_eq!(lost("Tools are in the llm.tools module", "llm/tools.py", "pass", ""), ["llm.tools"]);
    assert_eq!(
        lost("The Fragment class holds text", "a.py", "class Fragment(str): pass", "class Piece(str): pass"),
        ["Fragment"]
    );
    assert_eq!(lost("先调用`读取数据`", "a.py", "def 读取数据(): pass", "pass"), ["读取数据"]);
}

#[test]
fn a_glob_in_about_starts_at_the_root() {
    let repo = Repo::new();
    repo.write("src/db/pool.rs", "fn open() {}");
    repo.write("x/src/db/a/b.rs", "fn other() {}");
    repo.record(&["Be careful"]);
    repo.commit("Start");
    repo.remove("src/db/pool.rs");
    let scoped = Claim { about: vec!["src/db/*.rs".into()], ..claim("Be careful") };
    assert_eq!(repo.reasons_for(&[scoped]).concat(), ["`src/db/*.rs` was removed in the working tree"]);
}

#[test]
fn what_only_looks_like_a_block_comment_hides_nothing() {
    let lua = b"left = {-1, 0}\nfunction step() end\nsigns = '-}'";
    assert_eq!(comments::blanked("a.lua", lua), lua);
    assert_eq!(comments::blanked("a.hs", b"a {- b -}"), b"a        ");
    let unclosed = " /*\n".repeat(200_000);
    assert!(comments::blanked("a.c", unclosed.as_bytes()) == unclosed.as_bytes());
}

#[test]
fn a_function_with_its_arity_and_a_qualified_name_are_checked() {
    let cases: [(&str, &str, &str, &[&str]); 8] = [
        ("Use `setup_client/2`", "def setup_client(a, b)", "def other(a)", &["setup_client"]),
        ("Use Error.parse_error/1", "def parse_error(a)", "def other(a)", &["parse_error"]),
        ("Use `setup_client/2`", "def setup_client(a, b)", "def setup_client(b, a)", &[]),
        ("Serve HTTP/2 and take either/2", "def either(a)", "def other(a)", &[]),
        ("Colour with CLI::UI", "CLI::UI.fmt(a)", "CLI.run(a)", &["CLI::UI"]),
        ("Call `Store::open_all`", "Store::open_all()", "impl Store { fn open_all() {} }", &[]),
        ("Call `orderBook.cancel`", "orderBook.cancel(a)", "orderBook = 1; book.cancel(a)", &[]),
        ("Call `Store::open_all`", "Store::open_all()", "Store::new()", &["open_all"]),
    ];
    for (item, before, after, expected) in cases {
        assert_eq!(lost(item, "lib/a.ex", before, after), expected, "{item}: {after}");
    }
}

#[test]
fn a_flag_is_gone_with_its_definition() {
    let definitions = [
        ("a.go", "&cli.StringFlag{\n\tName: \"watch\",\n}"),
        ("a.go", "cmd.Flags().BoolVar(&on, \"watch\", false, \"\")"),
        ("a.js", "program.option('-w, --watch')"),
        ("a.py", "on: bool = typer.Option(\n    False,\n    \"--watch\",\n)"),
        ("a.py", "def run(watch: bool = typer.Option(False)): pass"),
        ("a.rs", "#[arg(short, long)]\nwatch: bool,"),
    ];
    for (path, definition) in definitions {
        let leftovers = "run([\"tsc\", \"--watch\"])\nsay(\"Try --watch\")\nwatch(files)\n";
        let unrelated = "type RunOptions struct {\n\tWatch bool\n}";
        assert_eq!(lost("Pass `--watch`", path, definition, unrelated), ["--watch"], "{definition}");
        assert_eq!(lost("Pass `--watch`", path, definition, leftovers), ["--watch"], "{definition}");
        let rewritten = format!("{leftovers}{definition}");
        assert_eq!(lost("Pass `--watch`", path, "program.option('--watch')", &rewritten), [""; 0], "{definition}");
    }
}

#[test]
fn the_projects_own_program_subcommands_and_hidden_files_are_checked() {
    let command = "Run `shop-admin orders mark-paid 7`";
    let settings = "Settings are in .shop-admin.yml";
    let cases: [(&str, &str, &str, &str, &[&str]); 9] = [
        (command, "cmd/shop-admin/main.go", "package main", "", &["shop-admin"]),
        ("Run `shopctl up`", "src/bin/shopctl.rs", "fn main() {}", "", &["shopctl"]),
        (command, "ci.sh", "shop-admin orders mark-paid", "true", &[]),
        (command, "a.py", "@app.command(\"mark-paid\")", "@api.post(\"/mark-paid\")", &["mark-paid"]),
        (command, "a.py", "@app.command(\"mark-paid\")", "@app.command()\ndef mark_paid(): pass", &[]),
        (command, "a.rs", "use clap::Subcommand;\nenum A {\n    MarkPaid,\n}", "enum A {}", &["mark-paid"]),
        (settings, "a.go", "name = \".shop-admin.yml\"", "name = \".shop.yml\"", &[".shop-admin.yml"]),
        (settings, "a.go", "name = \".shop-admin.yml\"", "name = home + \"/.shop-admin.yml\"", &[]),
        (settings, "a_test.go", "name = \".shop-admin.yml\"", "name = 1", &[]),
    ];
    for (item, path, before, after, expected) in cases {
        assert_eq!(lost(item, path, before, after), expected, "{item}: {before} to {after}");
    }
}

#[test]
fn an_item_that_was_written_before_its_code_is_outdated_when_that_code_goes() {
    for commits_between in [0, 5] {
        let repo = Repo::new();
        repo.record(&[ITEM]);
        repo.commit("Plan");
        for _ in 0..commits_between {
            repo.commit("Other work");
        }
        repo.assert_holds(ITEM);
        repo.start();
        for _ in 0..3 {
            repo.commit("Other work");
        }
        repo.assert_holds(ITEM);
        repo.drop_function();
        assert_eq!(repo.reasons(ITEM), removed_in("the working tree"));
        let removal = repo.commit("Remove");
        assert_eq!(repo.reasons(ITEM), removed_in(&removal));
    }
}
