//! Everyday changes in many languages, each committed to a repository of its own.

use super::*;

/// An item, and a file before and after a commit.
struct Case {
    item: &'static str,
    path: &'static str,
    before: &'static str,
    after: &'static str,
}

fn case(item: &'static str, path: &'static str, before: &'static str, after: &'static str) -> Case {
    Case { item, path, before, after }
}

impl Case {
    /// `leftovers` are files that are there all along, and all have the text `before`.
    fn is_outdated(&self, leftovers: &[&str]) -> bool {
        let repo = Repo::new();
        for path in leftovers.iter().chain([&self.path]) {
            repo.write(path, self.before);
        }
        repo.record(&[self.item]);
        repo.commit("Start");
        repo.write(self.path, self.after);
        repo.commit("Change");
        !repo.reasons(self.item).is_empty()
    }
}

#[test]
fn these_changes_outdate_their_item_whatever_the_prose_still_says() {
    let cases = [
        case(
            "Totals come from `Cart.total()`",
            "a.py",
            "class Cart:\n  def total(self): pass",
            "class Cart:\n  def sum(self):\n    total = 1",
        ),
        case(
            "Order#cancel refunds",
            "a.rb",
            "class Order\n  def cancel\n  end\nend",
            "class Order\n  STATES = [:cancel]\nend",
        ),
        case(
            "`Mailer.send()` blocks",
            "A.java",
            "class Mailer {\n  public void send(Mail m) {}",
            "class Mailer {\n  boolean send;",
        ),
        case(
            "Use `Repo.Save()`",
            "A.cs",
            "class Repo {\n  public Task<int> Save() {}",
            "class Repo {\n  string label = \"Save\";",
        ),
        case(
            "`Server.Close()` waits",
            "a.go",
            "func (s *Server) Close() {}",
            r#"func (s *Server) Stop() { log("Close(x)") }"#,
        ),
        case("See `rows::parse`", "a.rs", "mod rows { fn parse() {} }", "mod rows { fn read() { text.parse(); } }"),
        case(
            "The OrderBook is shared",
            "a.kt",
            "class OrderBook",
            r#"class Ledger { val note = "was OrderBook once" }"#,
        ),
        case("Add it to the Language enum", "a.ts", "enum Language {}", "const html = <b>Add Language</b>"),
        case("Views call fetchUser", "a.swift", "func fetchUser() {}", "func fetchUserList() {}"),
        case(
            "Free it with buf_free()",
            "a.c",
            "void buf_free(buf *b) {}",
            r#"void release() { puts("buf_free failed"); }"#,
        ),
        case(
            "`Cart::addItem` checks stock",
            "a.php",
            "class Cart { function addItem() {} }",
            "class Cart {} // addItem",
        ),
        case("`deploy()` needs a key", "a.sh", "deploy() {\n  :\n}", "echo deploy"),
        case("Rows land in audit_log", "a.sql", "create table audit_log ();", "-- audit_log\ncreate table events ();"),
        case("Set `API_TOKEN` in CI", "ci.yml", "env:\n  API_TOKEN: x", "env:\n  NEW_API_TOKEN: x"),
        case(
            "Pass `--dry-run` first",
            "a.py",
            r#"p.add_argument("--dry-run")"#,
            r#"if dry_run: args.append("--dry-run")"#,
        ),
        case("TIMEOUT_MS is 30 seconds", "a.ts", "const TIMEOUT_MS = 30 * 1000;", "const TIMEOUT_MS = 5 * 1000;"),
        case("`TTL` is 30s", "a.py", "TTL = timedelta(seconds=30)", "TTL = timedelta(minutes=30)"),
        case("`TTL` is 30s", "a.rs", "const TTL: Duration = Duration::from_secs(30);", "const TTL = from_secs(5);"),
        case("maxWait is 2 minutes", "a.go", "const maxWait = 2 * time.Minute", "const maxWait = 2 * time.Second"),
        case("MAX_ROWS is 10,000", "A.java", "int MAX_ROWS = 10_000;", "int MAX_ROWS = 20_000;"),
        case(
            "`Grace` is 30 seconds",
            "A.cs",
            "var Grace = TimeSpan.FromSeconds(30);",
            "var Grace = TimeSpan.FromSeconds(9);",
        ),
        case("`maxAge` is 60", "a.swift", "let maxAge: TimeInterval = 60", "let maxAge: TimeInterval = 90"),
        case("PAGE_SIZE is 20", "a.php", "define('PAGE_SIZE', 20);", "define('PAGE_SIZE', 50);"),
        case("BUF_LEN is 4 KB", "a.h", "#define BUF_LEN (4 * 1024)", "#define BUF_LEN (8 * 1024)"),
        case(r#"REGION is "eu-west-1""#, "a.rb", r#"REGION = "eu-west-1".freeze"#, r#"REGION = "us-east-1".freeze"#),
        case("`USE_CACHE` is true", "a.kt", "const val USE_CACHE = true", "const val USE_CACHE = false"),
        case("Keep `replicas: 3`", "a.yaml", "replicas: 3", "replicas: 5"),
        case("`log_level` is `debug`", "a.yaml", "log_level: debug", "log_level: info"),
        case("Test timeouts: default 3s", "pyproject.toml", "timeout = 3", "timeout = 5"),
        case("Run `pnpm --filter web run e2e`", "package.json", r#"{"scripts": {"e2e": "x"}}"#, r#"{"e2e": 1}"#),
        case("Run `make -C api seed`", "api/Makefile", "seed:\n\tx", "all:\n\t./seed"),
        case("Run `mise run db:seed`", "tasks.toml", r#"["db:seed"]"#, r#"["db:fill"]"#),
        case("Run `rails db:fill`", "a.rake", "namespace :db do\n  task :fill\nend", "task :fill"),
        case("Start `shop-api`", "pyproject.toml", "[project.scripts]\nshop-api = 'a'", "[tool.x]\nrun = 'shop-api'"),
        case("Types are checked by mypy", "pyproject.toml", "dependencies = ['mypy']", "[tool.mypy]"),
        case("Served with Express", "package.json", r#"{"dependencies": {"express": "4"}}"#, "{}"),
        case("Logs go through Monolog", "composer.json", r#"{"require": {"monolog/monolog": "3"}}"#, "{}"),
        case("Routing uses chi", "go.mod", "require example.com/go-chi/chi/v5 v5.0.0", "go 1.22"),
        case("Jobs run on Sidekiq", "Gemfile", "gem 'sidekiq'", "# gem 'sidekiq'"),
    ];
    let missed = cases.iter().filter(|case| !case.is_outdated(&["README.md", "CHANGELOG.md", ".dockerignore"]));
    assert_eq!(missed.map(|case| case.before).collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn these_changes_leave_their_item_true() {
    let cases = [
        case("Rows go through `parse_row`", "a.py", "def parse_row(a): pass", "from rows import (\n    parse_row,\n)"),
        case("Rows go through parseRow", "a.ts", "function parseRow() {}", "const parseRow = memo(read)"),
        case(
            "The tool `get_time` is slow",
            "a.py",
            "def get_time(): pass",
            "@tool(name=\"get_time\")\ndef now(): pass",
        ),
        case(
            "`Mailer.send()` blocks",
            "A.java",
            "class Mailer { void send() {} }",
            "class Mailer {\n  Future<X> send(int n) {}",
        ),
        case("Pass `--dry-run` first", "a.rs", r#"Arg::new("x").long("dry-run")"#, "#[arg(long)]\ndry_run: bool"),
        case("Use `useState` for it", "a.ts", "let a", "let b"),
        case("Never use moment", "package.json", r#"{"dependencies": {"moment": "2"}}"#, "{}"),
        case("Nunca uses `parse_row`", "a.py", "def parse_row(): pass", "pass"),
        case("`TTL` is 2 minutes", "a.py", "TTL = 120", "TTL = timedelta(minutes=2)"),
        case("`TTL` is 30", "a.py", "TTL = 30", "TTL = settings.ttl"),
        case("`log_level` is `debug`", "a.py", r#"log_level = "debug""#, "log_level = levels.debug"),
        case("Acme has two modes", "package.json", r#"{"name": "acme"}"#, r#"{"name": "shop"}"#),
        case(
            "Run `yarn jest`",
            "package.json",
            r#"{"scripts": {"jest": "jest"}}"#,
            r#"{"dependencies": {"jest": "1"}}"#,
        ),
    ];
    let flagged = cases.iter().filter(|case| case.is_outdated(&[]));
    assert_eq!(flagged.map(|case| case.after).collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn a_tests_own_value_and_a_samples_manifest_keep_nothing_alive() {
    assert!(case("`LEEWAY` is 30", "a.py", "LEEWAY = 30", "LEEWAY = 5").is_outdated(&["tests/test_a.py"]));
    assert!(case("`LEEWAY` is 30", "tests/a.py", "LEEWAY = 30", "LEEWAY = 5").is_outdated(&[]));
    let dropped = case("Types are checked by mypy", "requirements.txt", "mypy", "");
    assert!(dropped.is_outdated(&["tests/fixtures/requirements.txt"]));
    assert!(!dropped.is_outdated(&["tests/requirements.txt"]));
}

#[test]
fn files_are_named_without_a_slash_and_a_replaced_lock_file_is_gone_though_ignored() {
    let repo = Repo::new();
    let items = ["Commit package-lock.json", "Rules are in .eslintrc", "See the `jobs` folder", "Run `mise run db:up`"];
    let paths = ["package-lock.json", ".eslintrc", "src/jobs/a.py", "mise-tasks/db/up"];
    for path in paths {
        repo.write(path, "jobs\n");
    }
    repo.record(&items);
    repo.commit("Start");
    for path in paths {
        repo.remove(path);
    }
    repo.write("main.py", "jobs = 1\n");
    repo.write("pnpm-lock.yaml", "\n");
    repo.write(".gitignore", "package-lock.json\n");
    repo.commit("Change tools");
    assert_eq!(repo.reasons_for(&items.map(claim)).iter().map(Vec::len).collect::<Vec<_>>(), [1; 4]);
}
