//! Git as people have it: every kind of repository gives the same answers.

use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use crate::sandbox::{BRAIN, PROGRAM, Run, Sandbox, column, fixture, needs};

const SECRET: &str = "postgres://shop:h8Kq2vLp9xTz@db.example.com/shop";

/// How a repository is made.
#[derive(Clone, Copy, Default)]
struct Kind {
    /// Flags for the origin's `git init`.
    init: &'static [&'static str],
    clone: &'static [&'static str],
    /// Git commands that follow the checkout.
    then: &'static [&'static [&'static str]],
}

/// An extension that changes nothing, which git knows and libgit2 does not.
const REFUSED_BY_LIBGIT2: &[&[&str]] =
    &[&["config", "core.repositoryFormatVersion", "1"], &["config", "extensions.noop-v1", "true"]];
const TREELESS: Kind = Kind { init: &[], clone: &["--filter=tree:0"], then: &[] };
const SPARSE: Kind = Kind { init: &[], clone: &["--sparse"], then: &[] };

#[derive(Debug, Clone, Copy)]
enum Layout {
    Clone,
    Worktree,
    Submodule,
}

fn commit_as(shop: &Sandbox, author: &str) {
    shop.git(&["add", "-A"]);
    shop.git(&["commit", "-qm", &format!("Work of {author}"), "--author", &format!("{author} <dev@example.com>")]);
}

/// A team's repository, with `main` checked out and the branches `queues` and `fix/42-crash`.
fn origin(kind: Kind) -> Sandbox {
    let origin = Sandbox::plain().at("origin/shop");
    origin.git(&[&["init", "-q", "-b", "main"], kind.init].concat());
    origin.git(&["config", "--global", "protocol.file.allow", "always"]);
    origin.git(&["config", "uploadpack.allowFilter", "true"]);
    let code: String = (0..20).map(|number| format!("fn step_{number}() {{}}\n")).collect();
    origin.write("src/old.rs", &code);
    origin.write("docs/guide.md", "Guide");
    for _ in 0..4 {
        origin.commit("Start");
    }
    origin.save("summary: Money\nended: 2026-01-01\ndecisions: Keep cents\nkey_files: [src/old.rs, docs/guide.md]");
    commit_as(&origin, "first");
    origin.save("summary: Logs\nended: 2026-01-02\npatterns: Log in UTC");
    commit_as(&origin, "second");
    origin.git(&["switch", "-qc", "queues"]);
    origin.save("summary: Queues\nended: 2026-01-04\ndecisions: Use queues\ngotchas: Timeout is 300s");
    commit_as(&origin, "third");
    origin.git(&["switch", "-q", "main"]);
    origin.save("summary: Timeouts\nended: 2026-01-03\ngotchas: Timeout is 30s");
    commit_as(&origin, "fourth");
    origin.git(&["mv", "src/old.rs", "src/new.rs"]);
    origin.write("src/new.rs", code + "fn last() {}\n");
    origin.commit("Rename");
    origin.git(&["switch", "-qc", "fix/42-crash"]);
    for path in ["src/deep/crash.rs", "src/guard.rs", "src/deep/trace.rs"] {
        origin.write(path, path);
        origin.commit("Fix");
    }
    origin.git(&["switch", "-q", "main"]);
    origin
}

fn checkout(origin: &Sandbox, kind: Kind, layout: Layout) -> Sandbox {
    let url = format!("file://{}", origin.dir.display());
    let parent = origin.at(format!("{layout:?}"));
    parent.git(&[&["clone", "-q"], kind.clone, &[&url, "shop"]].concat());
    let mut shop = parent.at(parent.dir.join("shop"));
    match layout {
        Layout::Clone => {}
        Layout::Worktree => {
            shop.git(&["switch", "-q", "--detach"]);
            shop.git(&["worktree", "add", "-q", "../linked", "main"]);
            shop = parent.at(parent.dir.join("linked"));
        }
        Layout::Submodule => {
            parent.git(&[&["init", "-q"], kind.init].concat());
            parent.git(&["submodule", "-q", "add", &url, "shop"]);
            parent.git(&["submodule", "-q", "absorbgitdirs"]);
        }
    }
    for command in kind.then {
        shop.git(command);
    }
    shop
}

fn clone(kind: Kind) -> Sandbox {
    checkout(&origin(kind), kind, Layout::Clone)
}

/// Reads the team's history, saves on a branch and merges another, in a clone, a worktree and a submodule.
fn journey(kind: Kind) {
    let origin = origin(kind);
    for layout in [Layout::Clone, Layout::Worktree, Layout::Submodule] {
        println!("In a {layout:?}");
        let shop = checkout(&origin, kind, layout);
        read_history(&shop);
        save_and_merge(&shop);
    }
}

fn read_history(shop: &Sandbox) {
    assert_eq!(shop.texts("sessions"), ["Timeouts", "Logs", "Money"]);
    let changes = &shop.json(&["diff", "main...origin/queues"])["brains"][0]["changes"];
    assert_eq!(column(&changes["added"], "text"), ["Use queues", "Timeout is 300s"]);
    assert_eq!(column(&changes["sessions"], "summary"), ["Queues"]);
    shop.brain(&["diff", "nowhere"]).exits(1).says("not a revision");

    for (text, author) in [("Log in UTC", "second"), ("Keep cents", "first")] {
        assert_eq!(shop.json(&["why", text])["items"][0]["commit"]["author"], author);
    }
    assert_eq!(shop.json(&["why", "src/new.rs"])["paths"], serde_json::json!(["src/new.rs", "src/old.rs"]));

    let check = shop.brain(&["check", "--base", "origin/queues"]).exits(0);
    check.says("which origin/queues added meanwhile").says("renamed to src/new.rs").says("0 errors, 3 warnings");
    let commits = &shop.json(&["redact", "Log in UTC", "--dry-run"])["commits"];
    assert_eq!(commits.as_array().unwrap().len(), 7);
}

fn save_and_merge(shop: &Sandbox) {
    shop.git(&["switch", "-q", "fix/42-crash"]);
    shop.write("src/draft.rs", "");
    shop.try_save("summary: Crash\nended: 2026-01-05", &["--yes", "--commit"]).exits(0).never_says("Warning");
    let session = &shop.load()["sessions"][0];
    let files = ["src/deep/crash.rs", "src/deep/trace.rs", "src/draft.rs", "src/guard.rs"];
    assert_eq!(column(&session["files"], "path"), files);
    assert!(shop.read(BRAIN).contains("task: 42 · branch: fix/42-crash"));
    shop.brain(&["diff"]).exits(0).says("has not changed");
    let merged = ["Crash", "Queues", "Timeouts", "Logs", "Money"];

    shop.git(&["merge", "-q", "--no-edit", "origin/queues"]);
    assert_eq!(shop.texts("sessions"), merged);
    assert_eq!(shop.json(&["why", "Use queues"])["items"][0]["commit"]["author"], "third");

    shop.git(&["reset", "-q", "--hard", "HEAD~"]);
    shop.git(&["config", "--unset", "merge.brain.driver"]);
    shop.try_git(&["merge", "origin/queues"]).exits(1);
    shop.brain(&["resolve"]).exits(0).says("Resolved and staged");
    assert_eq!(shop.texts("sessions"), merged);
    shop.brain(&["check", "--staged"]).exits(0);

    shop.edit("Log in UTC", SECRET);
    shop.git(&["add", BRAIN]);
    shop.edit(SECRET, "Log in UTC");
    shop.brain(&["check"]).exits(1).says("in the staged text: Possible secret");
}

fn require_reftable() {
    needs("git 2.45");
    let attempt = Sandbox::plain().try_git(&["init", "--ref-format=reftable"]);
    assert_eq!(
        attempt.code, 0,
        "This test needs git 2.45 or later on the PATH. Install one, or leave it out with `.ci/test -- --skip reftable`."
    );
}

#[test]
fn an_ordinary_repository() {
    journey(Kind::default());
}

#[test]
#[ignore = "needs git 2.45"]
fn reftable() {
    require_reftable();
    journey(Kind { clone: &["--ref-format=reftable"], ..Kind::default() });
}

#[test]
#[ignore = "needs git 2.45"]
fn reftable_that_libgit2_refuses() {
    require_reftable();
    journey(Kind { clone: &["--ref-format=reftable"], then: REFUSED_BY_LIBGIT2, ..Kind::default() });
}

#[test]
#[ignore = "needs git 2.45"]
fn reftable_compacts_on_the_default_branch_alone() {
    require_reftable();
    let shop = Sandbox::plain();
    shop.git(&["init", "-q", "-b", "main", "--ref-format=reftable"]);
    shop.save_days(1..=15);
    shop.commit("Start");
    shop.git(&["switch", "-qc", "side"]);
    shop.save("summary: On the side");
    assert!(shop.list(".agents/project-brain/archive").is_empty());
    shop.git(&["switch", "-q", "main"]);
    shop.save("summary: On main");
    assert_eq!(shop.list(".agents/project-brain/archive").len(), 1);
}

#[test]
fn sha256() {
    journey(Kind { init: &["--object-format=sha256"], ..Kind::default() });
}

#[test]
fn an_extension_that_libgit2_refuses() {
    journey(Kind { then: REFUSED_BY_LIBGIT2, ..Kind::default() });
}

#[test]
fn a_clone_without_blobs() {
    journey(Kind { clone: &["--filter=blob:none"], ..Kind::default() });
}

#[test]
fn a_clone_without_trees() {
    journey(TREELESS);
}

#[test]
fn a_sha256_clone_without_trees_that_libgit2_refuses() {
    journey(Kind { init: &["--object-format=sha256"], then: REFUSED_BY_LIBGIT2, ..TREELESS });
}

#[test]
fn a_shallow_clone() {
    journey(Kind { clone: &["--depth=6", "--no-single-branch"], ..Kind::default() });
}

#[test]
fn a_split_index() {
    let then: &[&[&str]] = &[&["config", "core.splitIndex", "true"], &["update-index", "--split-index"]];
    journey(Kind { then, ..Kind::default() });
}

#[test]
fn a_sparse_index_in_a_partial_clone() {
    let then: &[&[&str]] = &[&["sparse-checkout", "set", "--cone", "--sparse-index", "src", ".agents"]];
    journey(Kind { clone: &["--sparse", "--filter=blob:none"], then, ..Kind::default() });
}

#[test]
fn what_a_shallow_clone_lacks_is_unknown() {
    let shop = clone(Kind { clone: &["--depth=1", "--no-single-branch"], ..Kind::default() });
    assert!(shop.json(&["why", "Keep cents"])["items"][0]["commit"].is_null());
    shop.brain(&["diff", "main...origin/queues"]).exits(1).says("--unshallow");
}

#[test]
fn a_repository_that_git_refuses_too_is_reported() {
    let shop = clone(Kind::default());
    shop.git(&["config", "core.repositoryFormatVersion", "1"]);
    shop.git(&["config", "extensions.notYetInvented", "true"]);
    shop.try_save("summary: One", &["--yes"]).exits(0).says("merge driver was not registered").says("notyetinvented");
    assert_eq!(shop.texts("sessions")[0], "One");
    for command in [&["doctor"][..], &["diff"], &["why", "cents"]] {
        shop.brain(command).exits(1).says("notyetinvented");
    }
}

/// The git commands that `brain` starts, and those that they start.
fn git_commands(shop: &Sandbox, args: &[&str], input: &str) -> Vec<String> {
    let trace = shop.root.join("trace");
    std::fs::write(&trace, "").unwrap();
    Run::of(shop.command(PROGRAM, args).env("GIT_TRACE", &trace), input.as_bytes()).exits(0);
    let trace = std::fs::read_to_string(trace).unwrap();
    trace.lines().filter_map(|line| Some(line.split_once("built-in: git ")?.1.to_owned())).collect()
}

fn fetches(shop: &Sandbox, args: &[&str], input: &str) -> usize {
    git_commands(shop, args, input).iter().filter(|command| command.starts_with("fetch")).count()
}

fn session_start(shop: &Sandbox) -> String {
    serde_json::json!({"session_id": "one", "cwd": shop.dir, "hook_event_name": "SessionStart"}).to_string()
}

#[test]
fn an_ordinary_repository_starts_no_git() {
    let shop = clone(Kind::default());
    shop.write("../../home/work", "[user]\nemail = work@example.com\n");
    shop.git(&["config", "--global", "includeIf.gitdir:/.path", "work"]);
    shop.git(&["switch", "-q", "fix/42-crash"]);
    // Only the first look at the code lists the files with git, which is faster at that.
    let first = git_commands(&shop, &["save", "-m", "First", "--yes"], "");
    assert!(first.iter().all(|command| command.starts_with("ls-files")), "{first:?}");
    for command in [&["save", "-m", "One", "--yes"][..], &["load", "--budget", "200"], &["search", "cents"]] {
        assert_eq!(git_commands(&shop, command, ""), [""; 0], "{command:?}");
    }
    assert_eq!(git_commands(&shop, &["hook", "start"], &session_start(&shop)), [""; 0]);
}

#[test]
fn a_partial_clone_fetches_in_batches_and_only_when_asked() {
    let origin = origin(TREELESS);
    origin.save_days(5..=5);
    for number in 0..40 {
        origin.write(BRAIN, origin.read(BRAIN) + &format!("\nNote {number}\n"));
        origin.commit("Note");
    }
    // One for each of the root, `.agents`, `project-brain` and the files in it.
    let levels = 1..=4;
    let shop = checkout(&origin, TREELESS, Layout::Clone);
    assert!(levels.contains(&fetches(&shop, &["redact", "Log in UTC", "--dry-run"], "")));
    let shop = checkout(&origin, TREELESS, Layout::Submodule);
    assert!(levels.contains(&fetches(&shop, &["why", "Keep cents"], "")));

    let shop = checkout(&origin, TREELESS, Layout::Worktree);
    shop.git(&["switch", "-q", "fix/42-crash"]);
    assert_eq!(fetches(&shop, &["load", "--budget", "200"], ""), 0);
    assert_eq!(fetches(&shop, &["hook", "start"], &session_start(&shop)), 0);
    assert_eq!(fetches(&shop, &["check", "--staged"], ""), 0);
}

#[test]
fn a_partial_clone_that_cannot_fetch_says_so() {
    for filter in [&["--filter=tree:0"], &["--filter=blob:none"]] {
        let shop = clone(Kind { clone: filter, ..Kind::default() });
        std::fs::rename(shop.root.join("origin"), shop.root.join("gone")).unwrap();
        for command in [&["diff", "main...origin/queues"][..], &["why", "cents"], &["check", "--base", "origin/queues"]]
        {
            shop.brain(command).exits(1).says("This partial clone lacks").says("from origin");
        }
        shop.brain(&["diff"]).exits(0).says("has not changed");
        shop.save("summary: Offline");
        assert!(!shop.read(BRAIN).contains("(removed)"), "a rename that is out of reach is no deletion");
    }
}

#[test]
fn a_brain_that_a_sparse_checkout_hides_is_never_replaced() {
    let shop = clone(SPARSE);
    let advice = "git sparse-checkout add .agents/project-brain";
    for flags in [&[][..], &["--new"], &["--brain", "other"], &["--path", "notes"]] {
        shop.try_save("summary: Mine", &[&["--yes"], flags].concat()).exits(1).says(advice);
    }
    for command in [&["load"][..], &["load", "--brain", "shop"], &["diff"], &["why", "cents"], &["check"], &["doctor"]]
    {
        shop.brain(command).exits(1).says(advice);
    }
    assert_eq!(shop.git(&["status", "--porcelain"]), "");
    shop.brain(&["diff", "main...origin/queues"]).exits(0).says("Use queues");
    install_hook(&shop, "#!/bin/sh\nexec brain check\n").commit("Other work");

    shop.git(&advice.split(' ').skip(1).collect::<Vec<_>>());
    shop.save("summary: Mine");
    assert_eq!(shop.texts("sessions"), ["Mine", "Timeouts", "Logs", "Money"]);
}

#[test]
fn queries_say_that_a_sparse_checkout_hides_the_brain() {
    let shop = clone(SPARSE);
    let advice = "git sparse-checkout add .agents/project-brain";
    for command in
        [&["search", "heron"][..], &["decisions"], &["sessions"], &["episodes"], &["similar"], &["show", "1"]]
    {
        shop.brain(command).exits(1).says(advice).never_says("match");
    }
    crate::transcripts::Claude::start(&shop, "chat", "2026-01-01T10:00:00Z").user("Count the heron").reply("Done");
    for command in [&["search", "heron"][..], &["sessions"], &["show", "chat"], &["daily", "2026-01-01"]] {
        shop.brain(command).exits(0).says("heron").says(advice);
    }
    shop.git(&advice.split(' ').skip(1).collect::<Vec<_>>());
    shop.brain(&["search", "heron"]).exits(0).never_says("sparse");
}

#[test]
fn a_hidden_brain_of_a_package_is_not_passed_over_for_that_of_the_root() {
    let shop = Sandbox::new();
    shop.save("summary: Root");
    shop.write("api/.agents/project-brain/api.md", shop.read(BRAIN));
    shop.write("api/src/main.rs", "");
    shop.commit("Start");
    shop.git(&["sparse-checkout", "set", "--cone", ".agents", "api/src"]);
    shop.at("shop/api/src").brain(&["load"]).exits(1).says("sparse-checkout add api/.agents/project-brain");
    shop.save("summary: At the root");
}

#[test]
fn a_first_brain_outside_the_cone_is_saved_and_committed_with_advice() {
    let shop = Sandbox::new();
    shop.write("src/main.rs", "");
    shop.commit("Start");
    shop.git(&["sparse-checkout", "set", "--cone", "src"]);
    shop.try_save("summary: One", &["--yes", "--commit"])
        .exits(0)
        .says("git sparse-checkout add .agents/project-brain");
    assert!(shop.git(&["show", &format!("HEAD:{BRAIN}")]).contains("One"));
}

/// The sandbox with `script` as its pre-commit hook, and `brain` on its PATH.
fn install_hook(shop: &Sandbox, script: &str) -> Sandbox {
    shop.write(".git/hooks/pre-commit", script);
    std::fs::set_permissions(shop.dir.join(".git/hooks/pre-commit"), PermissionsExt::from_mode(0o755)).unwrap();
    let path = format!("{}:{}", Path::new(PROGRAM).parent().unwrap().display(), std::env::var("PATH").unwrap());
    let mut shop = shop.clone();
    shop.variables.push(("PATH", path.into()));
    shop
}

/// A committed brain under the hook that is shipped, and under the one that users copied from the first release.
fn under_each_hook() -> [Sandbox; 2] {
    [include_str!("../../helpers/pre-commit"), "#!/bin/sh\nexec brain check\n"].map(|script| {
        let shop = install_hook(&Sandbox::new(), script);
        shop.write("a.rs", "");
        shop.save("summary: One\npatterns: Log in UTC");
        shop.commit("Start");
        shop
    })
}

#[test]
fn the_hook_checks_the_index_that_is_being_committed() {
    for shop in under_each_hook() {
        shop.edit("Log in UTC", SECRET);
        shop.try_git(&["commit", "-am", "All"]).exits(1).says("[secret]");
        shop.try_git(&["commit", "-m", "One file", BRAIN]).exits(1).says("[secret]");
        shop.git(&["add", BRAIN]);
        shop.edit(SECRET, "Log in local time");
        shop.try_git(&["commit", "-m", "Staged"]).exits(1).says("in the staged text").never_says(SECRET);
        shop.write("a.rs", "fn main() {}");
        shop.git(&["commit", "-m", "Another file", "a.rs"]);
        shop.git(&["commit", "-am", "The clean copy"]);
        assert!(!shop.git(&["log", "--patch"]).contains(SECRET));
    }
}

#[test]
fn the_hook_checks_staged_files_that_the_working_tree_lacks() {
    let folder = ".agents/project-brain";
    let paths = ["pending/a.md", "archive/gone-sessions-1.md", "other.md", "shop.md.bak", "README.md"];
    let paths = paths.map(|path| format!("{folder}/{path}"));
    for shop in under_each_hook() {
        for path in paths.iter().chain([&format!("api/{folder}/api.md")]) {
            shop.write(path, format!("Connect to {SECRET}\n"));
            shop.git(&["add", "--force", path]);
            std::fs::remove_file(shop.dir.join(path)).unwrap();
            shop.try_git(&["commit", "-m", "Staged"]).exits(1).says(&format!("{path}:1: error in the staged text"));
            shop.git(&["reset", "-q"]);
        }
        shop.edit("## Session Log", "");
        shop.git(&["add", BRAIN]);
        std::fs::remove_dir_all(shop.dir.join(".agents")).unwrap();
        shop.try_git(&["commit", "-m", "Broken"]).exits(1).says("[structure]");
    }
}

#[test]
fn the_hook_works_in_a_linked_worktree() {
    for shop in under_each_hook() {
        shop.git(&["worktree", "add", "-q", "../linked"]);
        let linked = shop.at("linked");
        linked.edit("Log in UTC", SECRET);
        linked.git(&["add", BRAIN]);
        linked.edit(SECRET, "Log in local time");
        linked.try_git(&["commit", "-m", "Staged"]).exits(1).says("[secret]");
        linked.git(&["commit", "-am", "The clean copy"]);
    }
}

#[test]
fn copies_in_the_index_and_in_other_worktrees_are_found() {
    use brain::git::{Git, uncommitted};
    let shop = clone(Kind { then: REFUSED_BY_LIBGIT2, ..Kind::default() });
    shop.git(&["worktree", "add", "-q", "../linked"]);
    let linked = shop.at("Clone/linked");
    for tree in [&shop, &linked] {
        tree.edit("Log in UTC", "Marker");
    }
    shop.git(&["add", BRAIN]);
    let found = |from: &Sandbox| {
        let holds = |bytes: &[u8]| String::from_utf8_lossy(bytes).contains("Marker");
        let found = uncommitted::holding(&Git::open(&from.dir).unwrap(), &[".agents/project-brain".into()], holds);
        found.unwrap().into_iter().map(|version| (version.worktree, version.staged)).collect::<Vec<_>>()
    };
    assert_eq!(found(&shop), [(shop.dir.clone(), true), (linked.dir.clone(), false)]);
    assert_eq!(found(&linked), [(shop.dir.clone(), false), (shop.dir.clone(), true)]);
}

#[test]
fn known_branches_include_deleted_ones() {
    for then in [&[], REFUSED_BY_LIBGIT2] {
        let shop = clone(Kind { then, ..Kind::default() });
        shop.git(&["switch", "-qc", "spike"]);
        shop.git(&["switch", "-q", "main"]);
        shop.git(&["branch", "-qD", "spike"]);
        let known = brain::git::Git::open(&shop.dir).unwrap().known_branch_names();
        assert_eq!(known, ["main", "queues", "fix/42-crash", "spike"].map(String::from).into());
    }
}

/// Asserts that a first save records the origin that git names, which is `expected`.
#[track_caller]
fn assert_origin(shop: &Sandbox, expected: &str) {
    assert_eq!(shop.git(&["ls-remote", "--get-url", "origin"]), format!("https://{expected}"));
    shop.save("summary: One");
    assert!(shop.read(BRAIN).contains(&format!("| Repository | {expected} |")), "{}", shop.read(BRAIN));
    std::fs::remove_dir_all(shop.dir.join(".agents")).unwrap();
}

#[test]
fn settings_are_what_git_says() {
    let mut shop = Sandbox::new();
    let rule = |host: &str, prefix: &str| format!("[url \"https://{host}/\"]\ninsteadOf = {prefix}\n");
    shop.git(&["remote", "add", "origin", "work:a/b/c/d/e/shop"]);
    shop.git(&["remote", "set-url", "--add", "origin", "https://mirror.example/shop"]);
    // Each source brings a rule with a longer match than those before.
    shop.write("../home/.config/git/config", rule("user.example", "work:") + &rule("tie.example", "work:"));
    assert_origin(&shop, "user.example/a/b/c/d/e/shop");

    shop.write("../home/matching", rule("included.example", "work:a/"));
    shop.write("../home/other", rule("wrong.example", "work:a/b/c/d/e/"));
    shop.write(
        "../home/.gitconfig",
        "[includeIf \"hasconfig:remote.*.url:work:*/**\"]\npath = matching\n[includeIf \"gitdir:/nowhere/\"]\npath = ~/other\n",
    );
    assert_origin(&shop, "included.example/b/c/d/e/shop");

    shop.write("../global", rule("global.example", "work:a/"));
    shop.variables.push(("GIT_CONFIG_GLOBAL", shop.root.join("global").into()));
    assert_origin(&shop, "global.example/b/c/d/e/shop");

    shop.git(&["config", "extensions.worktreeConfig", "true"]);
    shop.write(".git/config.worktree", rule("worktree.example", "work:a/b/"));
    assert_origin(&shop, "worktree.example/c/d/e/shop");

    shop.variables.push(("GIT_CONFIG_COUNT", "1".into()));
    shop.variables.push(("GIT_CONFIG_KEY_0", "URL.https://variable.example/.insteadOf".into()));
    shop.variables.push(("GIT_CONFIG_VALUE_0", "work:a/b/c/".into()));
    assert_origin(&shop, "variable.example/d/e/shop");

    shop.variables.push(("GIT_CONFIG_PARAMETERS", "'url.https://flag.example/.insteadOf'='work:a/b/c/d/'".into()));
    assert_origin(&shop, "flag.example/e/shop");
}

#[test]
fn a_setting_applies_only_where_the_condition_of_its_include_holds() {
    for (origin, is_included) in [("https://work.example/shop", true), ("https://home.example/shop", false)] {
        let shop = Sandbox::new();
        shop.git(&["remote", "add", "origin", origin]);
        shop.write("../home/work", "[merge \"brain\"]\ndriver = my-own\n");
        shop.git(&["config", "--global", "includeIf.hasconfig:remote.*.url:https://work.example/**.path", "work"]);
        shop.save("summary: One");
        assert_eq!(shop.git(&["config", "merge.brain.driver"]) == "my-own", is_included);
    }
}

#[test]
fn a_list_of_ignored_files_that_libgit2_overlooks_applies() {
    let mut shop = Sandbox::new();
    shop.write("../ignored", "*.log\n");
    shop.write("../global", format!("[core]\nexcludesFile = {}\n", shop.root.join("ignored").display()));
    shop.variables.push(("GIT_CONFIG_GLOBAL", shop.root.join("global").into()));
    shop.write("run.log", "");
    shop.write("a.rs", "");
    shop.save("summary: One");
    assert_eq!(column(&shop.load()["sessions"][0]["files"], "path"), ["a.rs"]);
}

/// A conflict as jj left it when `fixtures/jj/record.sh` ran. Beside git, jj also puts two sides into the index.
fn jj_conflict(name: &str, is_colocated: bool) -> Sandbox {
    let shop = if is_colocated { Sandbox::new() } else { Sandbox::plain() };
    shop.write(".jj/.gitignore", "/*\n");
    shop.write(BRAIN, std::fs::read(fixture(&format!("jj/{name}.md"))).unwrap());
    for (stage, version) in [(1, "base"), (2, "left"), (3, "right")] {
        if is_colocated && name != "three-sides" {
            let id = shop.git(&["hash-object", "-w", fixture(&format!("jj/{version}.md")).to_str().unwrap()]);
            let entry = format!("100644 {id} {stage}\t{BRAIN}\n");
            Run::of(&mut shop.command("git", &["update-index", "--index-info"]), entry.as_bytes()).exits(0);
        }
    }
    shop
}

#[test]
fn conflicts_of_jj_are_read_and_resolved() {
    for is_colocated in [true, false] {
        for style in ["diff-style", "snapshot-style", "git-style"] {
            let shop = jj_conflict(style, is_colocated);
            assert_eq!(shop.texts("decisions"), ["Keep cents", "Use queues"], "{style}");
            shop.try_save("summary: Too early", &["--yes"]).exits(1).says("brain resolve");
            shop.brain(&["resolve"]).exits(0).says("Resolved").never_says("with git");
            assert_eq!(shop.texts("sessions"), ["Right", "Left", "Base"], "{style}");
            assert_eq!(shop.texts("patterns"), ["Cache for 30 seconds", "Name tests well"], "{style}");
            assert_eq!(shop.load()["session_count"], 3);
            shop.brain(&["check", "--strict"]).exits(0);
            shop.brain(&["resolve"]).exits(0).says("No brain is in conflict");
        }
        let shop = jj_conflict("three-sides", is_colocated);
        shop.brain(&["resolve"]).exits(0);
        assert_eq!(shop.texts("sessions"), ["Third", "Right", "Left", "Base"]);
        assert_eq!(shop.texts("decisions"), ["Keep cents", "Use queues", "Shard by tenant"]);
        shop.brain(&["check", "--strict"]).exits(0);
    }
}

#[test]
fn work_on_a_conflict_of_jj_is_kept_and_broken_markers_are_no_resolution() {
    let shop = jj_conflict("diff-style", true);
    shop.edit("Keep cents", "Keep whole cents");
    shop.brain(&["resolve"]).exits(0);
    assert_eq!(shop.texts("decisions"), ["Keep whole cents", "Use queues"]);

    let shop = jj_conflict("diff-style", true);
    shop.edit("%%%%%%% ", "");
    let broken = shop.read(BRAIN);
    shop.brain(&["resolve"]).exits(1).never_says("Resolved");
    assert_eq!(shop.read(BRAIN), broken);
    assert!(!shop.git(&["ls-files", "--unmerged"]).is_empty());
}

#[test]
fn a_clash_keeps_the_markers_of_jj_until_it_is_answered() {
    let shop = Sandbox::plain();
    shop.write(".jj/.gitignore", "/*\n");
    shop.save("summary: One\npatterns: Cache for 30 seconds");
    let clash = "<<<<<<< conflict 1 of 1\n%%%%%%% diff\n-- Cache for 30 seconds\n+- Cache for 60 seconds\n\
                 +++++++ right\n- Cache for 90 seconds\n>>>>>>> conflict 1 of 1 ends\n";
    shop.edit("Conventions\n\n- Cache for 30 seconds\n", &format!("Conventions\n\n{clash}"));
    shop.brain(&["resolve"]).exits(1).says("1 conflict left");
    assert!(shop.read(BRAIN).contains(clash));
    shop.brain(&["resolve", "--on-conflict", "theirs"]).exits(0);
    assert_eq!(shop.texts("patterns"), ["Cache for 90 seconds"]);
}

#[test]
fn a_pending_file_that_a_sparse_checkout_hides_is_not_passed_over() {
    let shop = crate::team::team();
    shop.save("summary: Pending");
    shop.commit("Pending");
    shop.git(&["sparse-checkout", "set", "--no-cone", "/*", "!pending/"]);
    shop.brain(&["load"]).exits(1).says("pending/").says("sparse checkout");
}

#[test]
fn a_brain_that_a_filter_encodes_is_read_as_it_is_checked_out() {
    let shop = install_hook(&Sandbox::new(), include_str!("../../helpers/pre-commit"));
    shop.git(&["config", "filter.packed.clean", "gzip -n"]);
    shop.git(&["config", "filter.packed.smudge", "gzip -d"]);
    shop.write(".gitattributes", "*.md filter=packed\n");
    shop.save("summary: One\npatterns: Log in UTC");
    shop.commit("Start");
    shop.brain(&["diff"]).exits(0).says("has not changed");
    assert_eq!(shop.json(&["why", "Log in UTC"])["items"][0]["commit"]["subject"], "Start");
    assert_eq!(column(&shop.json(&["redact", "Log in UTC", "--dry-run"])["commits"], "subject"), ["Start"]);
    shop.edit("Log in UTC", SECRET);
    shop.try_git(&["commit", "-am", "Secret"]).exits(1).says("[secret]");
}
