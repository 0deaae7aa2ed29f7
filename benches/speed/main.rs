//! Times `brain` through each interface on fresh data, beside the peers that are on the path.
//!
//! ```text
//! cargo bench --bench speed                    every size
//! cargo bench --bench speed -- sessions=1000   only the sizes named: sessions=N, items=N, files=N
//! ```
//!
//! `SEED` repeats a run, `MEANING=1` adds the model, `SYNC=1` adds PostgreSQL, and `KEEP=1` leaves the data to
//! profile on. Targets hold at 1,000 sessions and 200 items.

#![expect(dead_code, reason = "the helpers are shared with the tests")]

#[path = "../../tests/support/browser.rs"]
mod browser;
mod clock;
mod data;
#[cfg(unix)]
#[path = "../../tests/support/postgres.rs"]
mod database;
#[path = "../../tests/support/sandbox.rs"]
mod sandbox;
#[path = "../../tests/support/transcripts.rs"]
mod transcripts;

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use data::Words;
use sandbox::{BRAIN, PROGRAM, Sandbox};
use serde_json::{Value, json};

struct Bench {
    shop: Sandbox,
    words: Words,
    has_targets: bool,
}

fn main() {
    let seed = std::env::var("SEED").map_or_else(|_| fastrand::u64(..1_000_000), |seed| seed.parse().unwrap());
    let given: Vec<String> = std::env::args().filter(|arg| arg.contains('=')).collect();
    let all = "items=20 items=200 items=2000 sessions=10 sessions=1000 sessions=10000 files=100000";
    for size in if given.is_empty() { all.split(' ').map(String::from).collect() } else { given } {
        println!("\n## {size}, seed {seed}\n\n| | Median | Peak memory | Target |\n|---|---|---|---|");
        let (kind, number) = size.split_once('=').map(|(kind, number)| (kind, number.parse().unwrap())).unwrap();
        let mut bench = Bench {
            shop: Sandbox::new(),
            words: Words::new(seed),
            has_targets: ["items=200", "sessions=1000"].contains(&size.as_str()),
        };
        match kind {
            "items" => bench.document(number),
            "files" => bench.large_repository(number),
            _ => bench.history(number),
        }
        if std::env::var_os("KEEP").is_some() {
            bench.shop.keep();
        }
    }
}

impl Bench {
    /// `{}` in `line` stands for the number of the run. A target of 0 is none.
    fn time(&self, program: &str, line: &str, target: u32, input: &str) {
        let name = format!("{} {line}", program.rsplit('/').next().unwrap());
        clock::row(&name, self.target(target), |run| {
            let [line, input] = [line, input].map(|text| text.replace("{}", &run.to_string()));
            clock::process(&mut self.shop.command(program, &line.split(' ').collect::<Vec<_>>()), &input)
        });
    }

    fn target(&self, millis: u32) -> Option<f64> {
        (self.has_targets && millis > 0).then_some(millis.into())
    }

    fn brain(&self, lines: &[(&str, u32)]) {
        for (line, target) in lines {
            self.time(PROGRAM, line, *target, "");
        }
    }

    /// Times a command that changes what it works on, with `restore` run untimed before each run.
    fn restored(&self, line: &str, restore: impl Fn()) {
        let run = |_| clock::process(&mut self.shop.command(PROGRAM, &line.split(' ').collect::<Vec<_>>()), "");
        clock::prepared_row(&format!("brain {line}"), None, restore, run);
    }

    fn once(&self, name: &str, program: &str, line: &str, target: u32) {
        let started = std::time::Instant::now();
        let peak =
            clock::process(&mut self.shop.command(program, &line.split(' ').collect::<Vec<_>>()), "").unwrap_or(0);
        println!(
            "| {name} | {} ms | {peak} MB | {} |",
            started.elapsed().as_millis(),
            self.target(target).map(|target| format!("{target} ms")).unwrap_or_default()
        );
    }

    fn has(&self, peer: &str) -> bool {
        self.shop.command(peer, &["--version"]).output().is_ok()
    }

    fn document(&mut self, items: usize) {
        self.words.commits(&self.shop, 10_000);
        let texts = self.words.brain(&self.shop, items);
        let shop = &self.shop;
        shop.commit("Brain");
        let word = self.words.ranked(300);
        let path = texts[0].rsplit(' ').next().unwrap();
        shop.json(&["search", word]);
        self.brain(&[
            ("--version", 0),
            ("load", 5),
            ("load --budget 4000", 0),
            (&format!("search {word}"), 7),
            ("check", 100),
            (&format!("why {path}"), 100),
        ]);
        self.brain(&[("diff HEAD~1..HEAD", 0), ("decisions", 0), ("episodes", 0), ("note Finding{}", 0)]);
        let base = shop.read(BRAIN);
        for side in ["ours", "theirs"] {
            shop.save_with(&format!("summary: {side}\ngotchas: [Only {side}]"), &["--no-compact"]);
            for run in 0..15 {
                shop.write(&format!("../{side}{run}"), shop.read(BRAIN));
            }
            shop.write(BRAIN, &base);
        }
        shop.write("../base", base);
        self.brain(&[
            ("merge-driver ../base ../ours{} ../theirs{}", 10),
            ("save -m Work{} --decision Choice{} --yes", 11),
        ]);
        self.edits();
        if self.has("mulch") {
            clock::process(&mut shop.command("mulch", &["init"]), "");
            clock::process(&mut shop.command("mulch", &["add", "db"]), "");
            let records: Value =
                texts.iter().map(|text| json!({"type": "decision", "title": text, "rationale": "Because"})).collect();
            clock::process(&mut shop.command("mulch", &["record", "db", "--stdin"]), &records.to_string());
            self.time("mulch", "prime db", 0, "");
            self.time("mulch", &format!("search {word}"), 0, "");
            self.time("mulch", "record db --type decision --title Choice{} --rationale R", 0, "");
        }
    }

    fn edits(&self) {
        let shop = &self.shop;
        shop.save_days(1..=12);
        shop.commit("Saves");
        let reset = || {
            shop.git(&["reset", "-q", "--hard"]);
            shop.git(&["clean", "-qfd"]);
        };
        self.restored("retire Choice0 --yes", reset);
        self.restored("compact --yes", reset);
        self.restored("undo --yes", || _ = shop.save_with(&format!("summary: Undone {}", fastrand::u64(..)), &[]));
        self.restored("migrate --yes", || {
            shop.write(BRAIN, shop.read(BRAIN).replace("<!-- brain-format: v2.0 -->", ""))
        });
        self.restored("resolve --on-conflict both", || {
            reset();
            shop.edit("## Next Steps\n", "## Next Steps\n\n<<<<<<< ours\n- One\n=======\n- Two\n>>>>>>> theirs\n");
        });
        reset();
        shop.write(".agents/project-brain/config.yaml", "team_mode: true\n");
        for number in 1..=10 {
            shop.save(&format!("summary: Pending {number}\ngotchas: [Trap{number}]"));
        }
        shop.commit("Pending");
        self.restored("fold", reset);
        self.brain(&[("setup claude --dry-run", 0), ("completions bash", 0), ("manual", 0)]);
    }

    fn large_repository(&mut self, files: usize) {
        self.words.files(&self.shop, files);
        self.words.brain(&self.shop, 200);
        self.shop.commit("Brain");
        self.shop.git(&["checkout", "-q", "-b", "PAY-3-work"]);
        self.shop.write("src/changed.rs", "");
        self.time("git", "status --porcelain", 0, "");
        self.brain(&[("save -m Work{} --yes", 0), ("load", 0), ("load --budget 4000", 0), ("check", 0)]);
        self.brain(&[("why src/changed.rs", 0), ("diff", 0), (&format!("search {}", self.words.ranked(300)), 0)]);
        let input = json!({"session_id": "run-{}", "tool_name": "Edit", "tool_input": {"file_path": "src/changed.rs"}});
        for line in ["hook tool", "hook start"] {
            self.time(PROGRAM, line, 0, &input.to_string());
        }
    }

    fn history(&mut self, sessions: usize) {
        self.shop.git(&["checkout", "-q", "-b", "PAY-3-work"]);
        let path = self.words.brain(&self.shop, 200)[0].rsplit(' ').next().unwrap().to_owned();
        self.words.transcripts(&self.shop, sessions);
        let rare = self.words.ranked(15_000).to_owned();
        let common = [5, 9, 14].map(|rank| self.words.ranked(rank)).join(" ");
        // Files that were written a moment ago are looked at again by every query.
        std::thread::sleep(std::time::Duration::from_secs(3));
        self.once("first cost", PROGRAM, "cost", 0);
        std::fs::remove_dir_all(self.shop.root.join("sidecar")).unwrap();
        self.once("first index", PROGRAM, "index", 2300);
        let files = walkdir::WalkDir::new(self.shop.root.join("sidecar")).into_iter().flatten();
        println!(
            "| sidecar on disk | | {} MB | |",
            files.map(|file| file.metadata().map_or(0, |file| file.len())).sum::<u64>() >> 20
        );
        self.shop.json(&["search", &rare]);
        self.brain(&[
            (&format!("search {rare}"), 7),
            (&format!("search {common}"), 10),
            (&format!("search {rare} --all"), 0),
            ("search absentword", 0),
            (&format!("search {}", &self.words.ranked(40)[1..]), 0),
            ("cost", 8),
        ]);
        self.brain(&[
            ("cost --by day", 0),
            ("sessions", 0),
            (&format!("sessions --file {path}"), 0),
            ("show session-00003", 0),
            ("stats", 0),
            ("errors", 0),
            ("daily", 0),
        ]);
        self.brain(&[
            ("decisions", 0),
            ("learnings", 0),
            ("cost --all", 0),
            (&format!("recall --session session-00003 {rare}"), 0),
            ("forget session-00003 --dry-run", 0),
            ("context", 0),
            ("similar session-00003", 0),
            ("review --dry-run", 0),
            ("export", 0),
            ("doctor", 0),
        ]);
        self.mcp(&rare);
        let (_server, address) = browser::serve(&self.shop);
        for page in [
            "",
            "brain",
            "timeline",
            "session?id=session-00003",
            &format!("search?q={rare}"),
            "charts",
            "charts?since=ever",
        ] {
            let get = |_| {
                browser::http()
                    .get(format!("{address}{page}"))
                    .call()
                    .unwrap()
                    .body_mut()
                    .read_to_string()
                    .map(|_| None)
                    .unwrap()
            };
            clock::row(&format!("page /{page}"), self.target(50), get);
        }
        self.peers(&rare, &common);
        let mut running = transcripts::Claude::start(&self.shop, "running", "");
        clock::row("search after a new message", None, |_| {
            running.user("One more");
            clock::process(&mut self.shop.command(PROGRAM, &["search", &rare]), "")
        });
        std::thread::sleep(std::time::Duration::from_secs(3));
        #[cfg(unix)]
        if std::env::var_os("SYNC").is_some() {
            let server = database::Postgres::start();
            self.shop.git(&["remote", "add", "origin", "https://example.com/team/shop"]);
            self.shop.git(&["config", "user.email", "test@example.com"]);
            self.shop.variables.push(("BRAIN_DATABASE_URL", server.url("owner").into()));
            self.once("first push", PROGRAM, "sync --yes", 10_000);
            self.brain(&[("sync", 100)]);
        }
        if std::env::var_os("MEANING").is_some() {
            self.shop.install_model();
            self.once("embedding", PROGRAM, "index --embed", 0);
            self.brain(&[(&format!("search {common} --mode hybrid"), 40)]);
        }
        let input =
            json!({"session_id": "run-{}", "prompt": common, "tool_name": "Read", "tool_input": {"file_path": path}})
                .to_string();
        let hooks = [("hook tool", 5), ("hook prompt", 50), ("hook start", 15), ("hook compact", 0), ("hook end", 0)];
        for (line, target) in hooks {
            self.time(PROGRAM, line, target, &input);
        }
        self.once("forget", PROGRAM, "forget session-00004 --yes", 0);
        self.once("redact", PROGRAM, &format!("redact {rare} --yes"), 0);
    }

    fn mcp(&self, word: &str) {
        let mut server = browser::Running(
            self.shop.command(PROGRAM, &["mcp"]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap(),
        );
        let browser::Running(process) = &mut server;
        let mut input = process.stdin.take().unwrap();
        let mut output = BufReader::new(process.stdout.take().unwrap()).lines();
        let mut send = |method: &str, params: Value| {
            let request = json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params});
            input.write_all(format!("{request}\n").as_bytes()).unwrap();
            let answer = output.next().unwrap().unwrap();
            assert!(answer.contains("\"result\"") && !answer.contains("\"isError\":true"), "{answer}");
            serde_json::from_str::<Value>(&answer).unwrap()
        };
        let client = json!({"name": "bench", "version": "1"});
        send("initialize", json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}));
        let calls = [
            ("search_sessions", json!({"query": word}), 10),
            ("get_briefing", json!({}), 0),
            ("get_session_history", json!({}), 0),
            ("get_related_sessions", json!({"query": word}), 0),
            ("recall", json!({"session_id": "session-00003", "query": word}), 0),
            ("why", json!({"subject": "src"}), 0),
            ("log_decision", json!({"decision": "Keep it"}), 0),
            ("log_file_reference", json!({"file_path": "src/main.rs"}), 0),
            ("log_finding", json!({"text": "It works"}), 0),
            ("preview_save", json!({"summary": "Work"}), 0),
        ];
        for (tool, arguments, target) in calls {
            clock::row(&format!("MCP {tool}"), self.target(target), |_| {
                send("tools/call", json!({"name": tool, "arguments": arguments}));
                None
            });
        }
        clock::row("MCP preview_save and confirm_save", None, |run| {
            let mut call = |name, arguments| send("tools/call", json!({"name": name, "arguments": arguments}));
            let preview = call("preview_save", json!({"summary": format!("Work {run}")}));
            let preview: Value = serde_json::from_str(preview["result"]["content"][0]["text"].as_str()?).unwrap();
            call("confirm_save", json!({"preview_id": preview["preview_id"]}));
            None
        });
    }

    fn peers(&mut self, rare: &str, common: &str) {
        let projects = self.shop.root.join("home/.claude/projects");
        let variables = [
            ("AGENTSVIEW_TELEMETRY_ENABLED", "0"),
            ("AGENTSVIEW_DISABLE_UPDATE_CHECK", "1"),
            ("CLAUDE_PROJECTS_DIR", projects.to_str().unwrap()),
        ];
        self.shop.variables.extend(variables.map(|(name, value)| (name, value.into())));
        for (peer, line) in [("rg", &*format!("-l {rare} ../home/.claude")), ("ccusage", "daily --json --offline")]
            .into_iter()
            .filter(|(peer, _)| self.has(peer))
        {
            self.time(peer, line, 0, "");
        }
        if self.has("agentsview") {
            self.shop.variables.push(("AGENTSVIEW_NO_DAEMON", "1".into()));
            self.once("agentsview sync", "agentsview", "sync", 0);
            self.time("agentsview", "usage daily --all --json --offline", 0, "");
            self.shop.variables.pop();
            for query in [rare, common] {
                let search = || {
                    clock::process(
                        &mut self.shop.command("agentsview", &["session", "search", "--json", "--fts", query]),
                        "",
                    )
                };
                search();
                clock::row(&format!("agentsview search {query}"), None, |_| search());
            }
            clock::process(&mut self.shop.command("agentsview", &["daemon", "stop"]), "");
        }
    }
}
