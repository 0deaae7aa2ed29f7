//! Which brains of a monorepo are read and written, in both layouts.

use serde_json::json;

use crate::mcp::Client;
use crate::sandbox::{BRAIN, PROGRAM, Run, Sandbox, column};
use crate::transcripts::Claude;

#[derive(Clone, Copy, PartialEq)]
enum Layout {
    InPackages,
    InRootFolder,
}

const LAYOUTS: [Layout; 2] = [Layout::InPackages, Layout::InRootFolder];

/// A fresh clone of a repository with a root's brain and two packages', each with a gotcha about an animal.
struct Monorepo {
    root: Sandbox,
    layout: Layout,
}

impl Monorepo {
    fn new(layout: Layout) -> Self {
        let seed = Sandbox::plain().at("seed/shop");
        seed.git(&["init", "-q", "-b", "main"]);
        let first = Self { root: seed.clone(), layout };
        for package in ["api", "web"] {
            seed.write(&format!("packages/{package}/package.json"), "{}");
            seed.write(&format!("packages/{package}/src/rows.js"), "function parseRow(row) { return row }\n");
        }
        seed.commit("Code");
        seed.save("summary: Root\ngotchas: [The walrus queue drops jobs]\nended: 2026-01-01");
        for (package, gotcha) in [("api", "The otter's `parseRow` trims input"), ("web", "The heron cache is cold")] {
            let record = json!({"summary": "Began", "gotchas": [gotcha], "ended": "2026-01-02"});
            seed.save_with(&record.to_string(), &["--new", "--brain", &first.path(package)]);
        }
        seed.commit("Brains");
        let root = seed.at("shop");
        root.git(&["clone", "-q", seed.dir.to_str().unwrap(), "."]);
        Self { root, layout }
    }

    fn path(&self, package: &str) -> String {
        match self.layout {
            Layout::InPackages => format!("packages/{package}/.agents/project-brain/{package}.md"),
            Layout::InRootFolder => format!(".agents/project-brain/{package}.md"),
        }
    }

    fn inside(&self, package: &str) -> Sandbox {
        self.root.at(format!("shop/packages/{package}/src"))
    }

    /// The brains that hold `text`.
    fn holding(&self, text: &str) -> Vec<&'static str> {
        let brains = [("shop", BRAIN.to_owned()), ("api", self.path("api")), ("web", self.path("web"))];
        brains.into_iter().filter(|(_, path)| self.root.read(path).contains(text)).map(|(name, _)| name).collect()
    }
}

fn animals(text: &str) -> Vec<&'static str> {
    ["walrus", "otter", "heron"].into_iter().filter(|animal| text.contains(animal)).collect()
}

fn hook(place: &Sandbox, event: &str, mut input: serde_json::Value) -> String {
    input["cwd"] = json!(place.dir);
    input["session_id"] = json!(format!("s{}", fastrand::u64(..)));
    Run::of(&mut place.command(PROGRAM, &["hook", event]), input.to_string().as_bytes()).exits(0).out
}

#[test]
fn a_briefing_has_the_package_at_hand_beside_the_root() {
    for mono in LAYOUTS.map(Monorepo::new) {
        let briefings = |place: &Sandbox| {
            let over_mcp = Client::start(place).try_call("get_briefing", json!({})).unwrap();
            [place.brain(&["load"]).exits(0).out, hook(place, "start", json!({})), over_mcp].map(|text| animals(&text))
        };
        assert_eq!(briefings(&mono.inside("api")), [["walrus", "otter"]; 3]);
        assert_eq!(briefings(&mono.root), [["walrus"]; 3]);
        mono.root.git(&["switch", "-qc", "work"]);
        mono.root.write("packages/web/src/new.js", "");
        assert_eq!(briefings(&mono.root), [["walrus", "heron"]; 3]);
        mono.root.commit("New");
        assert_eq!(briefings(&mono.root), [["walrus", "heron"]; 3]);

        let loaded = mono.inside("api").load();
        assert_eq!(animals(&loaded["gotchas"].to_string()), ["otter"]);
        assert_eq!(animals(&loaded["beside"].to_string()), ["walrus"]);
        assert!(mono.inside("api").brain(&["load", "--budget", "500"]).exits(0).out.chars().count() <= 500);
        for name in ["web", "packages/web"] {
            assert_eq!(animals(&mono.inside("api").brain(&["load", "--brain", name]).exits(0).out), ["heron"]);
        }
        mono.root.brain(&["search", "otter"]).says("trims input");
    }
}

#[test]
fn the_file_hook_reads_the_brain_of_the_file() {
    for mono in LAYOUTS.map(Monorepo::new) {
        let flags = ["save", "-m", "Rows", "--gotcha", "Badgers dig here", "--about", "rows.js", "--yes"];
        mono.inside("api").brain(&flags).exits(0);
        mono.root.commit("Saved");
        let read = |package: &str| {
            let path = mono.root.dir.join(format!("packages/{package}/src/rows.js"));
            hook(&mono.root, "tool", json!({"tool_name": "Read", "tool_input": {"file_path": path}}))
        };
        assert!(read("api").contains("Badgers"));
        assert!(!read("web").contains("Badgers"));
        mono.root.brain(&["why", "packages/api/src/rows.js"]).exits(0).says("Badgers");
        mono.root.brain(&["why", "packages/web/src/rows.js"]).never_says("Badgers").never_says("otter");
    }
}

#[test]
fn a_package_knows_nothing_of_its_siblings_and_begins_with_its_own_paths() {
    let shop = Sandbox::new();
    shop.save("summary: Root");
    shop.save_with("summary: Web\ngotchas: [Herons wade]", &["--new", "--brain", "web/.agents/project-brain/web.md"]);
    let api = shop.at("shop/api");
    api.write("src/rows.js", "");
    api.save_with("summary: Api", &["--new", "--brain", ".agents/project-brain/api.md", "--key-file", "src/rows.js"]);
    assert_eq!(column(&api.load()["key_files"], "path"), ["src/rows.js"]);
    api.brain(&["search", "herons"]).never_says("wade");
    shop.brain(&["search", "herons"]).says("wade");
}

#[test]
fn packages_are_found_in_each_kind_of_index() {
    for change in [&["update-index", "--index-version", "4"][..], &["update-index", "--split-index"]] {
        let mono = Monorepo::new(Layout::InPackages);
        mono.root.git(change);
        mono.root.brain(&["load"]).exits(0).says("for --brain: api, web");
    }
}

#[test]
fn a_save_at_the_root_follows_the_files_and_says_so() {
    for mono in LAYOUTS.map(Monorepo::new) {
        mono.root.write("packages/api/src/new.js", "");
        mono.root.write("package-lock.json", "{}");
        mono.root.brain(&["save", "-m", "Only one", "--yes"]).exits(0).says("goes to the brain `api`");
        assert_eq!(mono.holding("Only one"), ["api"]);
        mono.root.brain(&["undo"]).exits(0);
        assert!(mono.holding("Only one").is_empty());

        mono.root.brain(&["save", "-m", "By name", "--brain", "web", "--yes"]).exits(0);
        assert_eq!(mono.holding("By name"), ["web"]);
        mono.root.write("packages/web/src/new.js", "");
        mono.root.brain(&["save", "-m", "Across both", "--yes"]).exits(0).says("goes to the brain `shop`");
        assert_eq!(mono.holding("Across both"), ["shop"]);
    }
}

#[test]
#[cfg(unix)]
fn a_terminal_is_asked_between_the_package_and_the_root() {
    let mono = Monorepo::new(Layout::InPackages);
    mono.root.write("packages/api/src/new.js", "");
    let mut terminal = crate::prompts::Terminal::open(&mono.root, &["save", "-m", "Asked"]);
    terminal.on("Which brain?", "shop\r").on("Confirm?", "\r").exits(0);
    assert_eq!(mono.holding("Asked"), ["shop"]);
}

#[test]
fn without_a_root_brain_an_unclear_save_is_refused_and_keeps_its_notes() {
    let mono = Monorepo::new(Layout::InRootFolder);
    mono.root.git(&["rm", "-q", BRAIN]);
    mono.root.commit("No root");
    mono.root.brain(&["load"]).exits(1).says("several brains");
    mono.root.brain(&["note", "--gotcha", "Moles tunnel"]).exits(0);
    mono.root.brain(&["save", "-m", "Work", "--yes"]).exits(1).says("several brains");
    mono.root.brain(&["save", "-m", "Work", "--brain", "web", "--yes"]).exits(0);
    assert!(mono.root.read(&mono.path("web")).contains("Moles"));
}

#[test]
fn notes_go_to_the_brain_that_they_were_made_for() {
    for mono in LAYOUTS.map(Monorepo::new) {
        mono.inside("api").brain(&["note", "--gotcha", "Moles tunnel"]).exits(0);
        mono.root.brain(&["note", "--gotcha", "Storks migrate"]).exits(0);
        mono.root.brain(&["note", "--gotcha", "Newts swim", "--about", "packages/web/src"]).exits(0).says("`web`");
        mono.inside("web").brain(&["load"]).exits(0).says("Newts").says("Storks").never_says("Moles");

        let saved = mono.inside("web").brain(&["save", "-m", "Web work", "--yes"]).exits(0);
        saved.says("`api` stay in their draft").says("`shop` stay in their draft");
        mono.inside("web").brain(&["undo"]).exits(0);
        mono.root.brain(&["review", "--together", "--yes"]).exits(0);
        assert_eq!(["Moles", "Storks", "Newts"].map(|text| mono.holding(text)), [["api"], ["shop"], ["web"]]);
    }
}

#[test]
fn an_agent_at_the_root_notes_and_saves_for_each_brain() {
    for mono in LAYOUTS.map(Monorepo::new) {
        let client = Client::start(&mono.root);
        assert_eq!(client.call("log_finding", json!({"text": "Newts swim", "brain": "web"}))["brain"], "web");
        mono.root.write("packages/api/src/new.js", "");
        assert_eq!(client.call("log_decision", json!({"decision": "Moles tunnel"}))["brain"], "api");
        let preview = client.call("preview_save", json!({"summary": "Api work", "wait_for_previous": true}));
        assert!(preview["brain_choice"].to_string().contains("`web` stay in their draft"), "{preview}");
        client.confirm(&preview).unwrap();
        client.confirm(&client.call("preview_save", json!({"summary": "Web work"}))).unwrap();
        assert_eq!(["Moles", "Newts"].map(|text| mono.holding(text)), [["api"], ["web"]]);
        assert!(!mono.root.dir.join(".git/brain-paths").exists());
    }
}

#[test]
fn a_review_and_an_import_go_to_the_package_that_they_are_about() {
    for mono in LAYOUTS.map(Monorepo::new) {
        Claude::start(&mono.inside("api"), "earlier", "2026-01-05T10:00:00Z")
            .user("Why is paging slow?")
            .reply("It scans.");
        let reviewed = mono.inside("web").json(&["review", "earlier", "--yes"]);
        assert_eq!(column(&reviewed["sessions"], "brain"), ["api"]);
        assert_eq!(mono.holding("earlier"), ["api"]);

        mono.root.write("packages/web/NOTES.md", "## Gotchas\n\n- Never call the kiwi endpoint twice in one request\n");
        mono.root.brain(&["import", "packages/web/NOTES.md", "--yes"]).exits(0);
        assert_eq!(mono.holding("kiwi"), ["web"]);
    }
}

#[test]
fn check_and_diff_at_the_root_see_a_loss_that_a_sibling_would_hide() {
    for mono in LAYOUTS.map(Monorepo::new) {
        mono.inside("web").brain(&["save", "-m", "Rows", "--key-file", "rows.js", "--yes"]).exits(0);
        mono.root.brain(&["diff"]).exits(0).says("What the web brain learned");
        mono.root.commit("Saved");
        mono.root.brain(&["check", "--strict"]).exits(0);

        // What has moved to another package is still true while this one uses it.
        mono.root.write("packages/api/src/rows.js", "import { parseRow } from 'web'\nparseRow(1)\n");
        mono.root.brain(&["check", "--strict"]).exits(0);

        mono.root.write("packages/api/src/rows.js", "function readLine(row) { return row }\n");
        let problems = mono.root.json(&["check"]);
        assert_eq!(column(&problems["problems"], "kind"), ["outdated"]);
        assert_eq!(column(&problems["problems"], "path"), [mono.path("api")]);
        assert_eq!(column(&mono.root.json(&["diff"])["outdated"], "path"), [mono.path("api")]);
    }
}

#[test]
fn an_agent_whose_shell_is_in_a_nested_repository_keeps_its_briefing() {
    let shop = Sandbox::new();
    let library = shop.at("library");
    library.git(&["init", "-q"]);
    library.commit("Start");
    shop.git(&["-c", "protocol.file.allow=always", "submodule", "-q", "add", "../library", "vendor/library"]);
    shop.save("summary: Root\ngotchas: [The walrus queue drops jobs]");
    let submodule = shop.at("shop/vendor/library");
    assert_eq!(animals(&hook(&submodule, "start", json!({}))), ["walrus"]);
    submodule.brain(&["load"]).exits(0).says("walrus");

    // A repository that merely lies inside another is a stranger, unless the agent was started in that one.
    let mut nested = shop.at("shop/scratch");
    nested.git(&["init", "-q"]);
    assert_eq!(hook(&nested, "start", json!({})), "");
    nested.variables.push(("CLAUDE_PROJECT_DIR", shop.dir.clone().into()));
    assert_eq!(animals(&hook(&nested, "start", json!({}))), ["walrus"]);

    submodule.save("summary: Own\ngotchas: [The otter sleeps]");
    assert_eq!(animals(&hook(&submodule, "start", json!({}))), ["otter"]);
}

#[test]
fn a_command_that_enters_a_package_is_warned_from_its_brain() {
    for mono in LAYOUTS.map(Monorepo::new) {
        mono.inside("api").save("summary: Deployed\ngotchas: [Never run `make apideploy` from a laptop]");
        for command in ["cd packages/api && make apideploy", "(cd packages/api; make apideploy)"] {
            let input =
                json!({"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": command}});
            assert!(hook(&mono.root, "tool", input).contains("from a laptop"), "{command}");
        }
    }
}

#[test]
fn the_files_that_a_save_names_go_before_a_note_for_another_package() {
    for mono in LAYOUTS.map(Monorepo::new) {
        mono.root.brain(&["note", "--gotcha", "Pages are cached", "--about", "packages/web/src/rows.js"]).exits(0);
        mono.root.brain(&["save", "-m", "Renamed the parser", "--file", "packages/api/src/rows.js", "--yes"]).exits(0);
        assert_eq!((mono.holding("Renamed the parser"), mono.holding("Pages are cached")), (vec!["api"], vec![]));
        mono.root.brain(&["save", "--yes"]).exits(0);
        assert_eq!(mono.holding("Pages are cached"), ["web"]);
    }
}
