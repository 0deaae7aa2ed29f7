//! A clone's links and special files never lead `brain` outside it.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::json;

use crate::browser::{http, serve};
use crate::sandbox::{BRAIN, PROGRAM, Run, Sandbox};

const FOLDER: &str = ".agents/project-brain";
const PENDING: &str = ".agents/project-brain/pending";
const PENDING_FILE: &str = ".agents/project-brain/pending/20260101-0000-aaaaaaaa.md";
const ARCHIVE: &str = ".agents/project-brain/archive";
const ARCHIVE_FILE: &str = ".agents/project-brain/archive/shop-sessions-1-2-1c0c.md";
const SETTINGS: &str = ".agents/project-brain/config.yaml";
const JOURNAL: &str = ".agents/project-brain/shop.md.undo";
const PRIVATE: &str = "wombat";
const LEADS_OUTSIDE: &str = "is a link that leads outside the repository";
/// The exit status of `timeout` when it had to end the command.
const TIMED_OUT: i32 = 124;

/// Every place in the brain's folder that a command reads or writes.
const PLACES: [&str; 16] = [
    ".agents",
    FOLDER,
    BRAIN,
    ".agents/project-brain/more",
    PENDING,
    PENDING_FILE,
    ARCHIVE,
    ARCHIVE_FILE,
    SETTINGS,
    ".agents/project-brain/.gitignore",
    ".agents/project-brain/.gitattributes",
    ".agents/project-brain/.brain.lock",
    ".agents/project-brain/shop.md.bak",
    JOURNAL,
    ".agents/project-brain/shop.md.tmp",
    ".agents/project-brain/shop.md.undo.tmp",
];

const COMMANDS: [&str; 8] = [
    "load",
    "check",
    "search session",
    "why session",
    "undo --dry-run",
    "fold --yes",
    "save -m Another --file README.md --yes",
    "undo --yes",
];

impl Sandbox {
    fn clear(&self, path: &str) -> PathBuf {
        let path = self.dir.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        let _ = fs::remove_file(&path).or_else(|_| fs::remove_dir_all(&path));
        path
    }

    /// Puts a link to `target` in the place of `path`.
    pub fn link(&self, path: &str, target: impl AsRef<Path>) {
        std::os::unix::fs::symlink(target, self.clear(path)).unwrap();
    }

    fn pipe(&self, path: &str) {
        assert!(self.command("mkfifo", &[]).arg(self.clear(path)).status().unwrap().success());
    }

    /// Runs a command that must end. The limit only stops one that would hang.
    #[track_caller]
    fn ends(&self, line: &str) -> Run {
        let args: Vec<&str> = ["60", PROGRAM].into_iter().chain(line.split(' ')).collect();
        let run = Run::of(&mut self.command("timeout", &args), b"");
        assert!((0..=3).contains(&run.code), "`{line}` panicked, or hung ({TIMED_OUT}): {run:?}");
        run
    }
}

fn contents(folder: &Path) -> BTreeMap<PathBuf, Option<Vec<u8>>> {
    let entries = walkdir::WalkDir::new(folder).into_iter().flatten();
    entries.map(|entry| (entry.path().to_owned(), fs::read(entry.path()).ok())).collect()
}

/// Another project of the same user, with something private at each of the [`PLACES`].
fn private_project() -> Sandbox {
    let other = Sandbox::new();
    other.save(&format!("summary: The first {PRIVATE} session\ngotchas: [A {PRIVATE} session bites]"));
    other.save(&format!("summary: The second {PRIVATE} session"));
    other.write(&format!("{FOLDER}/config.yaml"), format!("team_mode: true\n{PRIVATE}: 1"));
    other.save(&format!("summary: A pending {PRIVATE} session"));
    let pending = format!("{FOLDER}/pending/{}", other.list(&format!("{FOLDER}/pending"))[0]);
    other.write(PENDING_FILE, other.read(&pending));
    other.write(&format!("{FOLDER}/more/second.md"), other.read(BRAIN));
    for place in PLACES.iter().filter(|place| !other.dir.join(place).exists() && place.contains(".md")) {
        other.write(place, other.read(BRAIN));
    }
    other
}

fn shop() -> Sandbox {
    let shop = Sandbox::new();
    shop.save_days(1..=2);
    shop
}

#[test]
fn no_link_reads_or_changes_another_project() {
    let other = private_project();
    let before = contents(&other.dir);
    for place in PLACES {
        let shop = shop();
        shop.link(place, other.dir.join(place));
        let briefing = shop.hook("start", "SessionStart", "one", json!({})).unwrap_or_default();
        assert!(!briefing.contains(PRIVATE), "{place}");
        for command in COMMANDS {
            shop.ends(command).never_says(PRIVATE);
        }
        assert!(contents(&other.dir) == before, "{place}");
        let copies = shop.files_holding(PRIVATE);
        assert!(copies.iter().all(|path| path.is_symlink()), "{place}: {copies:?}");
    }
}

#[test]
fn no_dangling_link_creates_a_file_outside() {
    for place in PLACES {
        let shop = shop();
        let outside = shop.at("outside").dir;
        shop.link(place, outside.join("new.md"));
        shop.ends("save -m Another --yes");
        assert_eq!(shop.list("../outside"), [""; 0], "{place}");
    }
}

#[test]
fn no_pipe_or_loop_makes_a_command_wait() {
    let traps: [fn(&Sandbox, &str); 2] =
        [|shop, place| shop.pipe(place), |shop, place| shop.link(place, shop.dir.join(place))];
    for place in PLACES {
        for trap in traps {
            let shop = shop();
            trap(&shop, place);
            for command in COMMANDS {
                shop.ends(command);
            }
        }
    }
}

#[test]
fn the_error_names_the_link_and_the_way_to_keep_a_brain_elsewhere() {
    let other = private_project();
    for place in [".agents", FOLDER, BRAIN, PENDING, ARCHIVE, ARCHIVE_FILE] {
        let shop = shop();
        shop.link(place, other.dir.join(place));
        for command in ["load", "save -m Another --yes"] {
            shop.ends(command).exits(1).says(&format!("{place} {LEADS_OUTSIDE}")).says("--path");
        }
    }
}

#[test]
fn a_link_may_not_lead_into_gits_folder_or_out_through_another_link() {
    let shop = shop();
    shop.write(".git/notes.md", PRIVATE);
    shop.write("../notes.md", PRIVATE);
    shop.link("up", "..");
    for target in ["../../.git/notes.md", "../../up/notes.md", "../../up/shop/../notes.md"] {
        shop.link(BRAIN, target);
        shop.ends("load").exits(1).says(LEADS_OUTSIDE).never_says(PRIVATE);
    }
    shop.link(FOLDER, "../.git/hooks");
    shop.ends("save -m Another --yes").exits(1).says(LEADS_OUTSIDE);
}

#[test]
fn a_project_outside_git_is_confined_too() {
    let shop = Sandbox::plain();
    shop.write("../notes/diary.md", PRIVATE);
    shop.write("../notes/package.json", json!({"description": PRIVATE}).to_string());
    shop.link("package.json", "../notes/package.json");
    shop.save("summary: First");
    assert!(!shop.read(BRAIN).contains(PRIVATE));
    shop.link(BRAIN, "../../../notes/diary.md");
    shop.ends("load").exits(1).says(LEADS_OUTSIDE);
    shop.link(".claude", "../notes");
    shop.ends("setup claude --project --yes").exits(1).says(LEADS_OUTSIDE);
    assert_eq!(shop.list("../notes"), ["diary.md", "package.json"]);
}

#[test]
fn links_that_stay_inside_keep_working() {
    let shop = shop();
    fs::rename(shop.dir.join(".agents"), shop.dir.join("memory")).unwrap();
    shop.link(".agents", "memory");
    shop.write("settings/brain.yaml", "team_mode: true\nsources: [\"linked/*.md\"]");
    shop.link(SETTINGS, shop.dir.join("settings/brain.yaml"));
    shop.write("queue/.keep", "");
    shop.link(PENDING, "../../queue");
    shop.write("design/cache.md", "The marmalade cache is cold.");
    shop.link("linked", "design");

    shop.save("summary: Third");
    assert_eq!(shop.list("queue").len(), 2);
    shop.json(&["fold", "--yes"]);
    assert!(shop.read("memory/project-brain/shop.md").contains("Third"));
    shop.json(&["undo", "--yes"]);
    assert_eq!(shop.list("queue").len(), 2);
    shop.ends("search marmalade").says("design/cache.md");

    shop.write("CLAUDE.md", "Rules\n");
    shop.link("AGENTS.md", "CLAUDE.md");
    shop.json(&["setup", "claude", "--project", "--instructions", "--yes"]);
    assert!(shop.dir.join("AGENTS.md").is_symlink() && shop.read("CLAUDE.md").contains("brain"));
}

#[test]
fn a_place_that_the_user_chose_keeps_working_even_through_their_own_links() {
    let shop = Sandbox::new();
    let home = shop.at("home");
    home.git(&["init", "-q"]);
    home.link("Sync", shop.at("disk").dir);
    shop.link(".agents", shop.at("shared-skills").dir);
    shop.save_with("summary: First", &["--path", "~/Sync/brains"]);
    shop.save("summary: Second");
    shop.ends("load").exits(0).says("Second").never_says(LEADS_OUTSIDE);
    shop.at("elsewhere").ends("load --brain ../disk/brains/shop.md").exits(0).says("Second");
    assert_eq!(shop.list("../shared-skills"), [""; 0]);

    let piped = r#""$0" save --yes --from <(echo 'summary: Through a pipe')"#;
    Run::of(&mut shop.command("bash", &["-c", piped, PROGRAM]), b"").exits(0);
    assert_eq!(shop.texts("sessions")[0], "Through a pipe");
}

#[test]
fn manifests_sources_and_key_files_are_not_looked_for_behind_a_link() {
    let shop = Sandbox::new();
    shop.write("../notes/diary.md", format!("# Diary\n\nThe {PRIVATE} likes marmalade.\n"));
    shop.write("../notes/package.json", json!({"description": PRIVATE}).to_string());
    shop.write(".git/notes.md", format!("The {PRIVATE} likes marmalade.\n"));
    shop.link("package.json", "../notes/package.json");
    shop.link("README.md", "../notes/diary.md");
    shop.link("AGENTS.md", "../notes/diary.md");
    shop.link("docs", "../notes");
    shop.pipe("CLAUDE.md");
    shop.pipe("Cargo.toml");
    shop.save("summary: First\nfiles: []\nkey_files: [docs/diary.md, docs/absent.md, \"docs/**/*.txt\"]");
    assert!(!shop.read(BRAIN).contains(PRIVATE));
    shop.write(SETTINGS, "sources: [AGENTS.md, CLAUDE.md, docs, \"docs/*.md\", \"**/*.md\", \".git/*.md\"]");
    shop.ends("search marmalade").never_says(PRIVATE);
    // Whether a file behind the link exists must not show.
    shop.ends("check").never_says("absent.md").never_says(".txt");
}

#[test]
fn setup_leaves_a_projects_links_alone_and_follows_the_users_own() {
    let shop = Sandbox::new();
    shop.write("../outside/profile", "export A=1\n");
    shop.write("../outside/settings.json", "{}");
    let before = contents(&shop.root.join("outside"));
    shop.link("AGENTS.md", "../outside/profile");
    shop.link(".mcp.json", "../outside/new.json");
    shop.link(".claude", "../outside");
    shop.link(".agents", "../outside");
    shop.pipe(".codex/hooks.json");
    shop.ends("setup claude codex --project --instructions --yes").exits(1).says(LEADS_OUTSIDE);
    shop.ends("setup cursor --instructions --yes").exits(1).says(&format!("AGENTS.md {LEADS_OUTSIDE}"));
    shop.ends("doctor");
    assert!(contents(&shop.root.join("outside")) == before);

    let dotfiles = shop.at("home/.claude");
    dotfiles.git(&["init", "-q"]);
    dotfiles.link("settings.json", shop.root.join("outside/settings.json"));
    shop.ends("setup claude --yes").exits(0);
    assert!(shop.read("../outside/settings.json").contains("hook start"));
}

#[test]
fn a_committed_journal_can_name_only_the_brains_own_files() {
    let shop = shop();
    let outside = shop.at("outside").dir;
    let brain = brain::text::hash(shop.read(BRAIN));
    let absolute = outside.join("a.md");
    for path in ["../../../outside/a.md", absolute.to_str().unwrap(), "archive/a.md"] {
        if path.starts_with("archive") {
            shop.link(ARCHIVE, &outside);
        }
        let others = json!([{"path": path, "before": "Planted", "after": null}]);
        shop.write(JOURNAL, json!({"version": 1, "brain": [brain, brain], "others": others}).to_string());
        shop.ends("undo --yes").exits(1);
        assert_eq!(shop.list("../outside"), [""; 0]);
    }
}

#[test]
fn a_query_over_all_projects_passes_one_that_leads_outside() {
    let other = private_project();
    let mine = shop();
    mine.pipe("../pipe");
    for (at, place) in [FOLDER, BRAIN, PENDING, SETTINGS].into_iter().enumerate() {
        let clone = mine.at(format!("clone-{at}/shop"));
        clone.git(&["init", "-q"]);
        clone.save("summary: A session of the clone");
        clone.link(place, if place == SETTINGS { mine.root.join("pipe") } else { other.dir.join(place) });
    }
    mine.ends("search work --all").exits(0).says("Work 2");
    mine.ends("sessions --all").exits(0).never_says(PRIVATE);
    mine.ends("search session --all").never_says(PRIVATE);
}

#[test]
fn the_dashboard_shows_nothing_from_behind_a_link() {
    let other = private_project();
    for place in [FOLDER, BRAIN, PENDING, ARCHIVE] {
        let shop = shop();
        shop.link(place, other.dir.join(place));
        let (_server, address) = serve(&shop);
        for page in ["", "brain", "document", &format!("document?path={place}"), "tidy", "timeline", "search?q=session"]
        {
            let html = http().get(format!("{address}{page}")).call().unwrap().body_mut().read_to_string().unwrap();
            assert!(html.contains("<main") && !html.contains(PRIVATE), "{place} {page}");
        }
    }
}

#[test]
fn the_merge_driver_takes_nothing_from_behind_a_link() {
    let other = private_project();
    let shop = shop();
    for place in [PENDING, ARCHIVE] {
        shop.link(place, other.dir.join(place));
    }
    shop.commit("Start");
    shop.git(&["branch", "side"]);
    for (branch, old, new) in [("side", "Work 1", "Their work"), ("main", "Work 2", "Our work")] {
        shop.git(&["checkout", "-q", branch]);
        shop.edit(old, new);
        shop.commit(new);
    }
    shop.git(&["merge", "-q", "side"]);
    let merged = shop.read(BRAIN);
    assert!(merged.contains("Their work") && merged.contains("Our work") && !merged.contains(PRIVATE));
}

#[test]
fn no_committed_link_to_a_pipe_makes_a_command_wait() {
    let rule_files = [".gitignore", ".gitattributes", ".gitmodules", "src/.gitignore", "src/.gitattributes"];
    for place in PLACES.into_iter().chain(rule_files) {
        let shop = shop();
        shop.pipe("../pipe");
        shop.write("src/tax.rs", "1");
        shop.link(place, shop.root.join("pipe"));
        // Git refuses to add some of these links, which then stay untracked.
        shop.try_git(&["add", "-A", "--ignore-errors"]);
        shop.git(&["commit", "-q", "--allow-empty", "-m", "Start"]);
        shop.write("src/tax.rs", "2");
        shop.write("src/new.rs", "");
        for command in ["doctor", "why src/gone.rs", "diff", "redact marmalade --dry-run", "save -m Another --yes"] {
            shop.ends(command);
        }
    }
}

#[test]
fn an_untracked_pipe_in_place_of_a_sub_folders_gitignore_holds_up_no_save() {
    let shop = Sandbox::new();
    shop.write("src/cart.rs", "");
    shop.pipe("../pipe");
    shop.link("src/.gitignore", shop.root.join("pipe"));
    shop.ends("save -m First --yes").exits(0);
    assert!(shop.read(BRAIN).contains("src/cart.rs"));

    shop.pipe("src/.gitignore");
    shop.ends("save -m Second --yes").says("src/.gitignore is not an ordinary file");
}
