//! Episodes and search over the Markdown, and the index's promises.

use std::fs;

use serde_json::json;

use crate::sandbox::{BRAIN, PROGRAM, Sandbox, column};
use crate::transcripts::Claude;

const NONE: [&str; 0] = [];

#[test]
fn episodes_are_announced_linked_filtered_and_the_same_in_a_clone() {
    let shop = Sandbox::new();
    assert!(
        shop.save("summary: A question\nstarted: 2026-01-01T10:00:00Z\nended: 2026-01-01T10:05:00Z")["episode"]
            .is_null()
    );
    let stuck = "summary: No luck\nmood: stuck\nagent: codex\nissues: {title: Login loop, status: updated, id: '12'}\nended: 2026-01-02T10:00:00Z";
    shop.try_save(stuck, &["--yes"]).says("This session became an episode: Stuck on Login loop");
    let saved = shop.save("summary: Got it\nissues: {title: Safari login, status: resolved, id: '12'}\nstarted: 2026-01-03T10:00:00Z\nended: 2026-01-03T10:30:00Z\nnext_steps: Test");
    assert_eq!(
        saved["episode"],
        json!({"title": "Resolved Safari login", "summary": "Worked for about 30 minutes. Outcome: resolved Safari login. Got it"})
    );
    let episodes = shop.json(&["episodes"]);
    assert_eq!(
        (&episodes["episodes"][0]["reasons"], &episodes["episodes"][0]["lessons"]),
        (&json!(["artifacts", "substance"]), &json!(["Test"]))
    );
    shop.brain(&["episodes"]).says("Continued from Jan 02 session").says("accomplished (inferred)");
    shop.brain(&["load"]).says("Stuck on Login loop");
    shop.brain(&["show", "20260102-1000"]).exits(0).says("Summary: No luck").says("Still stuck.");
    assert!(!shop.read(BRAIN).contains("accomplished"));
    assert_eq!(column(&shop.json(&["episodes", "--agent", "codex"])["episodes"], "sid"), ["20260102-1000"]);
    assert_eq!(
        column(&shop.json(&["sessions", "--until", "2026-01-02"])["sessions"], "title"),
        ["No luck", "A question"]
    );
    shop.commit("Saves");
    shop.git(&["clone", "-q", ".", "../copy"]);
    fs::remove_dir_all(shop.root.join("sidecar")).unwrap();
    assert_eq!(shop.at("copy").json(&["episodes"]), episodes);
}

#[test]
fn queries_are_text_and_find_words_in_any_form() {
    let shop = Sandbox::new();
    let items = [
        "Rotate the refreshToken daily",
        "Size db::pool by cores",
        "The pool by the db is small",
        "Build with C++ 20",
        "C is for drivers",
        "Never pass --no-verify",
        "修复了身份验证",
        "ログインを修正した",
        "로그인을 수정했습니다",
        "La sesión caduca",
        "Migrations are retried",
    ];
    shop.save(&json!({"summary": "Notes", "gotchas": items}).to_string());
    let cases = [
        ("refresh token", 0),
        ("refreshtoken", 0),
        ("refresh_token", 0),
        ("db::pool", 1),
        ("\"pool by the db\"", 2),
        ("C++", 3),
        ("--no-verify", 5),
        ("身份", 6),
        ("ログイン", 7),
        ("로그인", 8),
        ("SESION", 9),
        ("migration retry", 10),
        ("migratoins", 10),
    ];
    for (query, item) in cases {
        assert_eq!(shop.found(query, "text").first().map(String::as_str), Some(items[item]), "{query}");
    }
    assert_eq!(
        [
            shop.found("C++", "text").len(),
            shop.found("\"db by the pool\"", "text").len(),
            shop.found("验身", "text").len()
        ],
        [1, 0, 0]
    );
    for query in ["-", ":", "a/b.c*", "\"", "AND", "(", "title:x", "'; DROP TABLE sessions; --", "\\", "", "-x"] {
        shop.brain(&["search", query]).exits(0);
        shop.brain(&["search", query, "--raw", "--json"]).exits(0).json();
    }
}

#[test]
fn a_fact_is_one_hit_at_its_line_and_a_retired_one_ranks_below_its_replacement() {
    let shop = Sandbox::new();
    shop.save("summary: First\nended: 2026-01-01T09:00:00Z\ntask: t-1\ndecisions: {text: Serve login from a subdomain, rationale: Isolation}\ndiscoveries: Safari caps cookies\ngotchas: Safari caps cookies");
    let hits = shop.hits(&["safari"]);
    assert_eq!(
        (hits.as_array().unwrap().len(), &hits[0]["type"], &hits[0]["session"], &hits[0]["date"]),
        (1, &json!("gotcha"), &json!("20260101-0900"), &json!("2026-01-01"))
    );
    assert_eq!(
        shop.read(hits[0]["path"].as_str().unwrap()).lines().nth(hits[0]["line"].as_u64().unwrap() as usize - 1),
        Some("- Safari caps cookies")
    );
    shop.save_with(
        "summary: Second\ndecisions: Do not serve login from a subdomain any more, as it breaks",
        &["--on-contradiction", "retire"],
    );
    Claude::start(&shop, "chat", "2026-01-01T08:00:00Z").user("We should serve login from a subdomain");
    let hits = shop.hits(&["Serve login from a subdomain"]);
    assert_eq!(
        (column(&hits, "type"), column(&hits, "retired")),
        (
            vec!["decision".into(), "decision".into(), "transcript".into()],
            vec!["false".into(), "true".into(), "true".into()]
        )
    );
    shop.brain(&["search", "isolation"]).says("[retired]").says("replaced by: Do not serve");
    assert_eq!(column(&shop.hits(&["safari", "--type", "episode"]), "type"), ["episode"]);
    assert_eq!(
        (shop.hits(&["safari", "--task", "t-2"]), shop.hits(&["safari", "--since", "2026-01-02"])),
        (json!([]), json!([]))
    );
    assert_eq!(shop.json(&["decisions"])["decisions"].as_array().unwrap().len(), 1);
    assert_eq!(column(&shop.json(&["learnings"])["learnings"], "text"), ["Safari caps cookies"]);
}

#[test]
fn every_kind_of_markdown_is_searched_and_sources_stay_inside_the_repository() {
    let shop = Sandbox::new();
    shop.write(BRAIN, "# Old notes\n\n## Kiln\n\nThe glaze cracks in winter.\n");
    assert_eq!(shop.found("glaze", "type"), ["section"]);
    shop.save("summary: Porcelain\nended: 2025-12-01");
    assert_eq!(shop.found("glaze", "type"), ["pattern", "section"]);
    shop.save_days(1..=11);
    shop.brain(&["compact", "--yes"]).exits(0);
    shop.write(
        ".agents/project-brain/config.yaml",
        "team_mode: true\nsources: [notes/*.md, ../outside.md]\nredact: [porcelain]\n",
    );
    shop.save("summary: Later\nnext_steps: Order cobalt\nkey_files: {path: kiln.rs, role: Thermostat}");
    shop.write("notes/a.md", "# A\n\nFire at dawn with a://u:hunter2@db.");
    shop.write("../outside.md", "Private diary");
    for (query, place) in [
        ("porcelain", "archive/"),
        ("glaze", "archive/"),
        ("cobalt", "pending/"),
        ("thermostat", "pending/"),
        ("dawn", "notes/a.md"),
    ] {
        assert!(shop.found(query, "path").iter().any(|path| path.contains(place)), "{query}");
    }
    assert_eq!([shop.found("diary", "text"), shop.found("hunter2", "text")], [NONE; 2]);
    shop.brain(&["search", "x"]).says("`redact` is ignored");

    let other = shop.at("other/shop");
    other.save("summary: Elsewhere\ngotchas: Cobalt stains");
    assert_eq!(
        (other.found("cobalt", "text").len(), other.hits(&["cobalt", "--all"]).as_array().unwrap().len()),
        (1, 2)
    );
}

#[test]
fn a_damaged_index_is_rebuilt_with_one_line() {
    let shop = Sandbox::new();
    shop.save("summary: Kiln\ngotchas: The glaze cracks");
    Claude::start(&shop, "chat", "2026-01-01T08:00:00Z").user("Why does the glaze run?");
    let expected = shop.hits(&["glaze"]);
    for nth in 0..10 {
        let files =
            walkdir::WalkDir::new(shop.root.join("sidecar/index")).into_iter().flatten().map(|entry| entry.into_path());
        let mut files: Vec<_> = files
            .filter(|path| {
                path.is_file() && path.metadata().unwrap().len() > 0 && !path.to_str().unwrap().ends_with("-shm")
            })
            .collect();
        files.sort_by_key(|path| path.extension().map(ToOwned::to_owned));
        let path = &files[nth * files.len() / 10];
        let length = path.metadata().unwrap().len() as usize;
        fs::write(path, if nth % 2 == 0 { vec![0xa5; length] } else { fs::read(path).unwrap()[..length / 2].to_vec() })
            .unwrap();
        let run = shop.brain(&["search", "glaze", "--json"]).exits(0);
        assert_eq!(
            (&run.json()["hits"], run.err.as_str()),
            (&expected, "The index was damaged, so it was rebuilt.\n"),
            "{}",
            path.display()
        );
    }
    fs::remove_dir_all(shop.root.join("sidecar/index")).unwrap();
    assert_eq!(shop.hits(&["glaze"]), expected);
}

#[test]
fn readers_do_not_wait_and_save_and_load_need_no_sidecar() {
    let shop = Sandbox::new();
    shop.save("summary: One\ngotchas: Glaze cracks");
    shop.hits(&["glaze"]);
    let lock = fs::File::create(shop.root.join("sidecar/state/index.lock")).unwrap();
    lock.lock().unwrap();
    shop.save("summary: Two\ngotchas: Glaze runs");
    shop.brain(&["search", "glaze"]).exits(0).says("last commit").says("cracks").never_says("runs");
    drop(lock);
    // No lock can be taken at all, as in a sandbox that leaves the sidecar read-only.
    let path = shop.root.join("sidecar/state/index.lock");
    fs::remove_file(&path).and_then(|()| fs::create_dir(&path)).unwrap();
    shop.brain(&["search", "glaze"]).exits(0).says("Cannot write").says("last commit").says("cracks");
    fs::remove_dir(&path).unwrap();
    assert_eq!(shop.found("glaze", "text").len(), 2);
    fs::remove_dir_all(shop.root.join("sidecar")).unwrap();
    shop.write("../sidecar", "not a folder");
    shop.save("summary: Three");
    assert_eq!(shop.texts("sessions").len(), 3);
    shop.brain(&["search", "glaze"]).exits(1).says("Hint:");
}

#[test]
fn parallel_and_killed_writers_end_with_the_answers_of_a_rebuild() {
    let shop = Sandbox::new();
    shop.save("summary: Start");
    let mut random = fastrand::Rng::with_seed(3);
    for round in 0..6 {
        for n in 0..8 {
            Claude::start(&shop, &format!("s{round}-{n}"), "2026-01-01T08:00:00Z")
                .user(format!("glaze {round} {n}"))
                .reply("The kiln is hot");
        }
        let start = |args: &[&str]| {
            shop.command(PROGRAM, args)
                .stdout(std::process::Stdio::null())
                .stderr(std::process::Stdio::null())
                .spawn()
                .unwrap()
        };
        let mut victims = [start(&["index"]), start(&["search", "glaze"])];
        let others = [
            start(&["save", "--yes", "-m", &format!("Glaze {round}")]),
            start(&["search", "kiln"]),
            start(&["cost"]),
            start(&["index"]),
        ];
        std::thread::sleep(std::time::Duration::from_millis(random.u64(5..120)));
        victims.iter_mut().for_each(|victim| _ = (victim.kill(), victim.wait()));
        others.into_iter().for_each(|mut child| assert!(child.wait().unwrap().success()));
    }
    let answers = || (shop.hits(&["glaze kiln", "--limit", "0"]), shop.json(&["cost"]));
    let updated = answers();
    assert_eq!(updated.0.as_array().unwrap().len(), 54);
    shop.brain(&["index", "--rebuild"]).exits(0);
    assert_eq!(answers(), updated);
}

#[test]
fn any_sequence_of_edits_gives_the_answers_of_a_rebuild() {
    let words = ["glaze", "kiln", "cobalt", "wheel", "clay", "ash"];
    for seed in 0..4 {
        let (shop, mut random) = (Sandbox::new(), fastrand::Rng::with_seed(seed));
        shop.save("summary: Start\nended: 2026-01-01");
        shop.commit("Start");
        let mut chat = Claude::start(&shop, "chat", "2026-01-01T08:00:00Z");
        for step in 0..14 {
            let [a, b] = [(); 2].map(|()| *random.choice(&words).unwrap());
            match random.u8(..8) {
                0..3 => {
                    _ = shop
                        .save(&format!("summary: {a} {step}\nended: 2026-02-{:02}\ngotchas: {b} {a} n{step}", step + 1))
                }
                3 => shop.write(BRAIN, shop.read(BRAIN).replacen(a, b, 2)),
                4 => _ = shop.brain(&["retire", a, "--yes"]),
                5 if random.bool() => shop.commit("Work"),
                5 => _ = shop.git(&["checkout", "-q", "--", "."]),
                6 => shop.write("AGENTS.md", format!("# {a}\n\n- {b}\n")),
                _ => _ = chat.user(format!("{a} or {b}?")).reply(&format!("{b}. ").repeat(random.usize(1..200))),
            }
            shop.hits(&[a]);
        }
        let answers = || words.map(|word| shop.hits(&[word, "clay", "--limit", "0"]));
        let updated = answers();
        shop.brain(&["index", "--rebuild"]).exits(0);
        assert_eq!(answers(), updated, "seed {seed}");
    }
}

#[test]
fn a_word_is_found_with_or_without_its_vowel_marks() {
    let shop = Sandbox::new();
    shop.save("summary: Work\ngotchas: [كَتَبَ الخادم, שָׁלוֹם עולם]");
    for query in ["كتب", "الخَادِم", "שלום"] {
        shop.brain(&["search", query]).exits(0).says("gotcha");
    }
}
