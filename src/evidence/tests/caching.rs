//! The cache changes no answer, and holds nothing private.

use super::*;

fn cache_files(repo: &Repo) -> Vec<PathBuf> {
    crate::files::list(&repo.sidecar().join("index/evidence"))
}

fn is_in_cache(repo: &Repo, text: &str) -> bool {
    cache_files(repo).iter().any(|path| String::from_utf8_lossy(&std::fs::read(path).unwrap()).contains(text))
}

fn in_a_hook(repo: &Repo, item: &str) -> Assessment {
    examine(&repo.project(), &[claim(item)], Patience::Hook).unwrap().remove(0)
}

#[test]
fn a_names_return_is_noticed_wherever_it_happens() {
    let repo = Repo::started();
    repo.write("src/other.py", "pass\n");
    repo.drop_function();
    let dropped = repo.commit("Drop it");
    std::fs::create_dir(repo.root.join("empty")).unwrap();
    for path in ["src/rows.py", "src/other.py", "src/new.py", "empty/new.py"] {
        assert_eq!(repo.reasons(ITEM), removed_in(&dropped), "{path}");
        repo.write(path, "parse_row()\n");
        repo.assert_holds(ITEM);
        repo.write(path, "pass\n");
    }
}

#[test]
fn a_common_name_holds_while_any_file_has_it() {
    let repo = Repo::started();
    repo.drop_function();
    let paths: Vec<String> = (10..50).map(|number| format!("src/caller{number}.py")).collect();
    for path in &paths {
        repo.write(path, "parse_row()\n");
    }
    repo.commit("Many callers");
    repo.assert_holds(ITEM);
    for path in &paths[..paths.len() - 1] {
        repo.remove(path);
    }
    repo.assert_holds(ITEM);
}

#[test]
fn a_hook_makes_a_small_first_pass_and_follows_a_small_change() {
    let repo = Repo::started();
    let assessment = in_a_hook(&repo, ITEM);
    assert!(!assessment.is_provisional && assessment.holding.len() == 1);
    repo.drop_function();
    repo.commit("Drop it");
    let assessment = in_a_hook(&repo, ITEM);
    assert!(!assessment.is_provisional && assessment.lapses.len() == 1);
}

#[test]
fn a_hook_keeps_the_last_verdict_where_an_update_is_too_much_work() {
    let repo = Repo::started();
    repo.drop_function();
    assert_eq!(repo.reasons(ITEM).len(), 1);
    for number in 0..5000 {
        repo.write(&format!("many/{number}.py"), "");
    }
    let assessment = in_a_hook(&repo, ITEM);
    assert!(assessment.is_provisional && assessment.lapses.len() == 1);

    std::fs::remove_dir_all(repo.sidecar().join("index")).unwrap();
    assert_eq!(in_a_hook(&repo, ITEM), Assessment { is_provisional: true, ..Assessment::default() });
}

#[test]
fn calls_with_other_claims_do_not_evict_each_other() {
    let repo = Repo::started();
    let claims = [claim(ITEM), claim("See src/rows.py")];
    for one in claims.chunks(1) {
        repo.reasons_for(one);
    }
    let project = repo.project();
    let cache = Cache::open(&project, project.git().unwrap(), &project.rules().unwrap());
    assert!(claims.iter().all(|claim| cache.entry(claim.key()).is_some()));
}

#[test]
fn the_first_cache_does_not_make_a_new_sidecar_look_uncleaned() {
    let repo = Repo::started();
    repo.assert_holds(ITEM);
    let project = repo.project();
    assert!(is_in_cache(&repo, "parse_row"));
    assert!(!crate::store::cleaning::is_due(&project.env.sidecar, &project.redactor().unwrap()));
}

#[test]
fn a_damaged_or_unwritable_cache_gives_the_same_answer() {
    let repo = Repo::started();
    repo.drop_function();
    let expected = repo.reasons(ITEM);
    for kept_share in [0.1, 0.95] {
        for path in cache_files(&repo) {
            let mut bytes = std::fs::read(&path).unwrap();
            let kept = (bytes.len() as f64 * kept_share) as usize;
            bytes[kept..].fill(0xff);
            std::fs::write(path, bytes).unwrap();
        }
        assert_eq!(repo.reasons(ITEM), expected);
    }
    std::fs::remove_dir_all(repo.sidecar().join("index")).unwrap();
    std::fs::write(repo.sidecar().join("index"), "in the way").unwrap();
    assert_eq!(repo.reasons(ITEM), expected);
    assert_eq!(in_a_hook(&repo, ITEM).lapses.len(), 1);
}

#[test]
fn neither_a_lapse_nor_the_cache_holds_a_secret_or_an_items_text() {
    let repo = Repo::new();
    let item = "In the sandbox `DB_PASSWORD` is \"test\", says the walrus";
    let secret = "vq8Zk2Lw9XbT4mNp";
    std::fs::write(repo.folder.path().join("config.yaml"), "redact: ['falcon']\n").unwrap();
    repo.write("a.py", "DB_PASSWORD = \"test\"\n");
    repo.write("falcon/b.py", "pass\n");
    repo.record(&[item]);
    repo.commit("Start");
    repo.write("a.py", format!("DB_PASSWORD = \"{secret}\"\n"));
    let changed = repo.commit("Ready for falcon");
    for _ in 0..2 {
        assert_eq!(repo.reasons(item), [format!("`DB_PASSWORD` changed from \"test\" to [redacted] in {changed}")]);
    }
    assert!(is_in_cache(&repo, "DB_PASSWORD"));
    for private in [secret, "falcon", "walrus"] {
        assert!(!is_in_cache(&repo, private), "{private}");
    }
}

#[test]
fn nothing_is_cached_where_the_sidecar_is_turned_off() {
    let repo = Repo::started();
    std::fs::write(repo.folder.path().join("config.yaml"), "session:\n  enabled: false\n").unwrap();
    repo.drop_function();
    assert_eq!(repo.reasons(ITEM).len(), 1);
    assert_eq!(cache_files(&repo), [] as [PathBuf; 0]);
}

#[test]
fn through_random_work_the_cache_flags_the_same_names_as_a_first_pass() {
    let repo = Repo::new();
    let items = ["Use `name_a`", "Use `name_b`", "`LIMIT_C` is 1", "See d1/f1.py"];
    let lines = ["name_a()\n", "name_b()\n", "LIMIT_C = 1\n", "LIMIT_C = 2\n", "pass\n", "pass\n"];
    let mut random = fastrand::Rng::with_seed(7);
    repo.write("d1/f1.py", lines[..3].concat());
    repo.record(&items);
    repo.commit("Start");
    repo.git(&["branch", "other"]);
    let flagged = |project: Project| -> Vec<String> {
        let assessments = examine(&project, &items.map(claim), Patience::Wait).unwrap();
        assessments.into_iter().flat_map(|assessment| assessment.lapses).map(|lapse| lapse.name).collect()
    };
    for step in 0..120 {
        let path = format!("d{}/f{}.py", random.usize(..2), random.usize(..2));
        match random.usize(..8) {
            0 => drop(repo.commit("Work")),
            1 => drop(repo.git(&["switch", "-qf", ["main", "other"][random.usize(..2)]])),
            2 => drop(std::fs::remove_file(repo.root.join(path))),
            _ => repo.write(&path, lines[random.usize(..lines.len())]),
        }
        let unused = tempfile::tempdir().unwrap();
        assert_eq!(flagged(repo.project()), flagged(repo.project_with(unused.path())), "step {step}");
    }
}

#[test]
fn a_value_is_never_taken_for_a_new_name() {
    let item = "The local login is `changeme`";
    let secret = "Xk9vTq2LmZ84hunter";
    for (path, code) in [
        ("a.py", "DB_PASSWORD = \"changeme\"\n"),
        ("a.py", "connect('admin', 'changeme')\n"),
        ("a.js", "const login = `\n  as changeme here\n`\n"),
        ("a.rb", "run <<~SH\n  export DB_PASSWORD=changeme\nSH\n"),
        ("a.yaml", "login: changeme\n"),
        (".env.local", "LOGIN=changeme\n"),
        ("a.xml", "<login>changeme</login>\n"),
        ("a.sh", "login admin changeme\n"),
    ] {
        let repo = Repo::new();
        repo.write(path, code);
        repo.record(&[item]);
        repo.commit("Start");
        repo.write(path, code.replace("changeme", secret));
        assert_eq!(repo.reasons(item), ["`changeme` was removed in the working tree"], "{code}");
        assert!(!is_in_cache(&repo, secret), "{code}");
    }
}

#[test]
fn a_value_is_judged_with_its_line_and_a_private_name_is_not_reported() {
    let repo = Repo::new();
    let items = ["`DOOR` is 1234", "`LEEWAY` is 30", "Call `falcon_sync`"];
    std::fs::write(repo.folder.path().join("config.yaml"), "redact: ['falcon', 'Pin = [0-9]+']\n").unwrap();
    repo.write("a.py", "DOOR: Pin = 1234\nLEEWAY = 30\nfalcon_sync()\n");
    repo.record(&items);
    repo.commit("Start");
    repo.write("a.py", "DOOR: Pin = 987654\nLEEWAY = 5\n");
    let expected = [
        "`DOOR` changed from [redacted] to [redacted] in the working tree",
        "`LEEWAY` changed from 30 to 5 in the working tree",
    ];
    assert_eq!(repo.reasons_for(&items.map(claim)).concat(), expected);
    assert!(!is_in_cache(&repo, "987654") && !is_in_cache(&repo, "falcon"));
}
