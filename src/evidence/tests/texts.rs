//! What a text names, and what a file holds. No repository is needed.

use crate::evidence::code::{Era, Matcher};
use crate::evidence::{NameKind, names, names_in};

fn named(text: &str) -> Vec<String> {
    names_in(text).into_iter().map(|named| named.name).collect()
}

/// Whether the file holds anything of this kind that `text` names, as history would see it.
fn holds(text: &str, kind: NameKind, path: &str, content: &str) -> bool {
    let names = names::of_claim(text, &[], "");
    let matcher = Matcher::new(names.iter().filter(|name| name.kind() == kind).collect(), Era::Past).unwrap();
    matcher.needs_content(path) && !matcher.in_content(path, content.as_bytes(), |_| true).is_empty()
}

#[test]
fn names_are_known_by_their_shape_with_or_without_backticks() {
    let cases: [(&str, &[&str]); 10] = [
        ("Rows go through parse_row, then toJson().", &["parse_row", "toJson"]),
        ("See ./src/db/pool.rs:40 and **config.yaml**.", &["src/db/pool.rs", "config.yaml"]),
        ("`Store::open` takes `--dry-run`", &["Store", "open", "--dry-run"]),
        ("Run `npm run test:unit`, or make check-all", &["test:unit", "check-all"]),
        ("The page is `app/(shop)/[id]/page.tsx`", &["app/(shop)/[id]/page.tsx"]),
        ("Tests are in `tests/**/*.py`", &["tests/**/*.py"]),
        ("先调用parse_row再保存", &["parse_row"]),
        ("We make sure that it is _really_ just fine", &[]),
        ("See https://example.com/a/b.html and ~/.config/app.toml", &[]),
        ("Keep `.ts` files `async`", &[]),
    ];
    for (text, expected) in cases {
        assert_eq!(named(text), expected, "{text}");
    }
}

#[test]
fn what_a_text_speaks_against_or_tells_of_as_past_is_not_named() {
    for text in [
        "Never use `old_fn` in `new_fn`",
        "Nunca uses `old_fn` en `new_fn`",
        "No usar old_fn, sino new_fn",
        "Usa `new_fn` en vez de `old_fn`",
        "Don't call old_fn; call new_fn",
        "Avoid `old_fn`, `older_fn` or `oldest_fn`, use `new_fn`",
        "Use `new_fn` instead of `old_fn`",
        "Use `new_fn`, not `old_fn`",
        "Prefer new_fn over old_fn",
        "Replaced `old_fn` with `new_fn`",
        "`new_fn` replaced `old_fn`",
        "Renamed old_fn to new_fn",
        "We moved the parser from `old_fn` to `new_fn`",
        "`old_fn` and `older_fn` were removed in favour of `new_fn`",
        "`old_fn()` is deprecated: see `new_fn()`",
        "`old_fn` no longer exists, so call `new_fn`",
        "Call `new_fn` (formerly `old_fn`)",
        "Call `new_fn`, as `old_fn` was too slow",
        "Deprecated: old_fn. Call new_fn",
        "Never use `old_fn`. `old_fn` leaks, and `new_fn` is safe",
    ] {
        assert_eq!(named(text), ["new_fn"], "{text}");
    }
}

#[test]
fn a_negation_that_takes_a_name_for_granted_still_names_it() {
    for text in [
        "Don't forget `new_fn`",
        "Nunca llames a `new_fn` sin un bloqueo",
        "Never edit `new_fn` by hand",
        "Never call `new_fn` without a lock",
        "`new_fn` is not thread-safe",
        "`new_fn` was added for retries",
        "If that is not set, `new_fn` fails",
    ] {
        assert_eq!(named(text), ["new_fn"], "{text}");
    }
}

#[test]
fn comments_hold_no_name_and_strings_do() {
    let cases = [
        ("a.rs", "// parse_row\n/* parse_row */ fn f<'a>(x: &'a str) {}", false),
        ("a.rs", "let quote = '\"'; // parse_row", false),
        ("a.py", "def f():\n    \"\"\"Like parse_row.\"\"\"\n    pass  # parse_row", false),
        ("a.sql", "-- parse_row", false),
        ("a.html", "<!-- parse_row -->", false),
        ("a.go", "func my_parse_row() { Parse_Row() }", false),
        ("a.js", "get('https://example.com', parse_row)", true),
        ("a.js", "glob('src/*.js'); parse_row(); glob('**/a')", true),
        ("a.py", "run(\n    \"\"\"select parse_row(1)\"\"\")", true),
        ("a.sh", "echo ${#list} '#' parse_row", true),
        ("a.php", "#[parse_row]", true),
    ];
    for (path, content, expected) in cases {
        assert_eq!(holds("`parse_row`", NameKind::Identifier, path, content), expected, "{content}");
    }
}

#[test]
fn a_stated_value_is_found_in_any_language_and_unit() {
    let seconds = "Tolerance is 30 seconds (`LEEWAY`)";
    let cases = [
        (seconds, "a.rs", "pub const LEEWAY: Duration = Duration::from_secs(30);"),
        (seconds, "a.go", "const LEEWAY time.Duration = 30 * time.Second"),
        (seconds, "a.py", "LEEWAY: Final[timedelta] = timedelta(seconds=30)"),
        (seconds, "a.ts", "export const LEEWAY = 30_000 as const;"),
        (seconds, "a.java", "static final long LEEWAY = 30L;"),
        (seconds, "a.rb", "LEEWAY = 30.seconds"),
        (seconds, "a.h", "#define LEEWAY 30 /* seconds */"),
        (seconds, "a.json", "{\"LEEWAY\": 30}"),
        ("MAX_RETRIES = 3", "a.sh", "MAX_RETRIES=3"),
        ("The pool size is 10", "a.py", "DEFAULT_POOL_SIZE = 10"),
        ("The pool size is 10", "a.yaml", "poolSize: 10"),
        ("We make at most 3 retries", "a.kt", "const val MAX_RETRIES = 3"),
        ("Tokens last 5 minutes (TOKEN_TTL)", "a.js", "const TOKEN_TTL = 5 * 60 * 1000"),
        ("MAX_UPLOAD is 10 MB", "a.c", "int MAX_UPLOAD = 10 * 1024 * 1024;"),
        ("BATCH_SIZE is 10,000", "a.ex", "@BATCH_SIZE 10_000"),
        ("`LOG_LEVEL` is \"debug\"", "a.py", "LOG_LEVEL = 'debug'"),
    ];
    for (text, path, content) in cases {
        assert!(holds(text, NameKind::Value, path, content), "{content}");
    }
    for content in ["LEEWAY = 300", "LEEWAY == 30", "LEEWAY <= 30", "LEEWAY = 30 + extra", "LEEWAY = other(30)"] {
        assert!(!holds(seconds, NameKind::Value, "a.py", content), "{content}");
    }
    assert!(!holds("The size is 10", NameKind::Value, "a.py", "size = 10"));
}

#[test]
fn dependencies_are_read_from_common_manifests() {
    let manifests = [
        ("Cargo.toml", "[target.'cfg(unix)'.dev-dependencies.left_pad]\nversion = \"1\""),
        ("package.json", "{\"devDependencies\": {\"left-pad\": \"1\"}}"),
        ("composer.json", "{\"require\": {\"left-pad\": \"1\"}}"),
        ("pyproject.toml", "[project.optional-dependencies]\nweb = [\"Left_Pad[fast]>=1\"]"),
        ("requirements/dev.txt", "left-pad==1"),
        ("setup.py", "install_requires=['left-pad>=1']"),
        ("go.mod", "require (\n\texample.com/org/left-pad/v2 v2.0.0\n)"),
        ("Gemfile", "gem 'left-pad'"),
        ("mix.exs", "[{:left_pad, \"~> 1\"}]"),
        ("pom.xml", "<artifactId>left-pad</artifactId>"),
        ("build.gradle.kts", "implementation(\"org.example:left-pad:1\")"),
        ("App.csproj", "<PackageReference Include=\"left-pad\" />"),
        ("Package.swift", ".package(url: \"https://example.com/org/left-pad.git\", from: \"1\")"),
        ("pubspec.yaml", "dev_dependencies:\n  left_pad: ^1"),
    ];
    for (path, content) in manifests {
        assert!(holds("Padding is done by left-pad", NameKind::Dependency, path, content), "{path}");
    }
}

#[test]
fn an_everyday_word_is_a_dependency_only_where_it_is_treated_as_one() {
    let holds = |text| holds(text, NameKind::Dependency, "Cargo.toml", "[dependencies]\ntime = \"1\"");
    assert!(holds("Use time for dates") && holds("The `time` crate parses dates"));
    assert!(!holds("Builds take a long time") && !holds("Use time limits"));
}

#[test]
fn scripts_and_targets_are_read_from_their_files() {
    assert!(holds("Run `just ship`", NameKind::Script, "justfile", "@ship target='x': build\n  go"));
    assert!(holds("Run `task db:up`", NameKind::Script, "Taskfile.yml", "tasks:\n  db:up:\n    cmds: []"));
    assert!(holds("The `ship` script", NameKind::Script, "package.json", "{\"scripts\": {\"ship\": \"x\"}}"));
    assert!(holds("Run make ship first", NameKind::MakeTarget, "Makefile", "pack ship: build"));
    assert!(!holds("Run make ship first", NameKind::MakeTarget, "Makefile", ".PHONY: ship\nship := 1"));
}

proptest::proptest! {
    #[test]
    fn no_text_or_file_causes_a_panic(
        text in r#"([a-cA-C_`*/\\.:,'"“’é世 \n(){}\[\]@=0-9-]|never |not |was |npm run |\.py|make ){0,40}"#,
        content in r#"([a-cA-C_`*/\\.:,'"é \n()#=<!0-9-]|"""){0,60}"#,
    ) {
        let names = names::of_claim(&text, std::slice::from_ref(&text), "");
        for era in [Era::Past, Era::Present] {
            let matcher = Matcher::new(names.iter().collect(), era).unwrap();
            for path in ["a.py", "a.js", "Makefile", "Taskfile.yml", "package.json"] {
                matcher.in_content(path, format!("{content}{text}{content}").as_bytes(), |_| true);
            }
            matcher.in_path(&text);
        }
    }
}
