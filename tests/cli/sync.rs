//! `sync` against a real PostgreSQL, and `export`.
#![cfg(unix)]

mod hosting;
mod origins;
mod withdrawals;

use std::io::Read;

use serde_json::{Value, json};

use crate::database::{PASSWORD, Postgres};
use crate::sandbox::{Sandbox, column};
use crate::transcripts::Claude;

const SHOP: &str = "https://example.com/team/shop";

fn member(url: &str, email: &str, origin: &str) -> Sandbox {
    let mut shop = Sandbox::new();
    shop.git(&["remote", "add", "origin", origin]);
    shop.git(&["config", "user.email", email]);
    shop.variables.push(("BRAIN_DATABASE_URL", url.into()));
    shop
}

fn team(server: &Postgres) -> (Sandbox, Sandbox) {
    let url = server.url("owner");
    (member(&url, "one@example.com", "git@example.com:team/shop.git"), member(&url, "two@example.com", SHOP))
}

fn rows(server: &Postgres, from: &str) -> i64 {
    let mut client = server.client();
    client.batch_execute("SET search_path = brain").unwrap();
    client.query_one(&format!("SELECT count(*) FROM {from}"), &[]).unwrap().get(0)
}

/// Makes `role` a member, with the statements that the manual gives.
fn admit(server: &Postgres, role: &str) {
    let mut blocks = include_str!("../../docs/sync.md").split("```");
    let grants = blocks.find_map(|block| block.strip_prefix("sql").filter(|sql| sql.contains("TO member"))).unwrap();
    server.run(&grants.replace("TO member", &format!("TO {role}")));
}

/// How many sessions were pushed, pulled, withdrawn and deleted.
#[track_caller]
fn sync(shop: &Sandbox) -> [u64; 4] {
    let done = shop.json(&["sync", "--yes"]);
    ["pushed", "pulled", "withdrawn", "deleted"].map(|key| done[key].as_u64().unwrap())
}

#[test]
#[ignore = "needs PostgreSQL"]
fn unknown_tokens_and_corrected_counts_reach_a_teammate() {
    let server = Postgres::start();
    let (one, two) = team(&server);
    let text = || json!({"type": "text", "text": "Done."});
    Claude::start(&one, "silent", "2026-02-01T09:00:00Z")
        .user("Hello")
        .record(json!({"type": "assistant", "message": {"id": "m", "content": "Hi"}}));
    let mut relayed = Claude::start(&one, "relayed", "2026-02-01T10:00:00Z");
    relayed.user("First").response("relay", "claude-haiku-4-5", text(), 1000);
    assert_eq!([sync(&one), sync(&two)], [[2, 0, 0, 0], [0, 2, 0, 0]]);
    assert_eq!(rows(&server, "sessions WHERE tokens_used IS NULL"), 1);

    // The id comes again, so the count that the server has under it is withdrawn.
    relayed.user("Second").response("relay", "claude-haiku-4-5", text(), 500);
    assert_eq!([sync(&one), sync(&two)], [[1, 0, 0, 0], [0, 1, 0, 0]]);
    assert_eq!(rows(&server, "sessions WHERE tokens_used = 2300"), 1);
    let cost = two.json(&["cost", "--team"]);
    assert_eq!(cost["models"]["claude-haiku-4-5"]["output"], 1500);
    assert_eq!(cost["gaps"]["unrecorded"]["sessions"], 1);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_session_is_shared_grows_and_is_withdrawn() {
    let server = Postgres::start();
    let (one, two) = team(&server);
    let secret = format!("ghp_{}", "a1B2c3D4e5F6".repeat(3));
    let mut session = Claude::start(&one, "refunds", "2099-02-01T10:00:00Z");
    session.branch = "PAY-42".into();
    session
        .user(format!("Fix the marmalade\0'; DROP TABLE sessions; -- in {}/src with {secret}", one.dir.display()))
        .edit("src/refund.rs")
        .reply("Done.");
    Claude::start(&one.at("elsewhere"), "private", "").user("Another project");

    one.brain(&["sync"]).exits(3).says("1 session of example.com/team/shop").says("marmalade").never_says(PASSWORD);
    assert_eq!(rows(&server, "pg_tables WHERE schemaname IN ('public', 'brain')"), 0);
    assert_eq!([sync(&one), sync(&one), sync(&two), sync(&two)], [[1, 0, 0, 0], [0; 4], [0, 1, 0, 0], [0; 4]]);
    assert_eq!(rows(&server, "session_messages WHERE content LIKE '%in ./src with [redacted]%'"), 1);
    assert_eq!(rows(&server, "session_files WHERE file_path = 'src/refund.rs' AND action = 'modified'"), 1);
    assert!(!two.sidecar_holds(&secret) && !two.sidecar_holds(one.root.to_str().unwrap()));

    assert_eq!(two.found("marmalade", "author"), ["one@example.com"]);
    assert_eq!(column(&two.json(&["sessions", "--file", "src/refund.rs"])["sessions"], "id"), ["refunds"]);
    two.brain(&["context", "--task", "PAY-42"]).says("by one@example.com");
    assert_eq!(
        (&two.json(&["cost"])["sessions"], &two.json(&["cost", "--team"])["total_usd"]),
        (&json!(0), &one.json(&["cost"])["total_usd"])
    );

    // A session from a clock that is far behind still arrives.
    session.reply("The quince case too.");
    Claude::start(&one, "skewed", "2001-01-01T10:00:00Z").user("From the past");
    assert_eq!(one.json(&["sync"])["pushed"], 2, "consent is remembered");
    assert_eq!((sync(&two), rows(&server, "session_messages")), ([0, 2, 0, 0], 4));
    one.brain(&["redact", "quince case", "--yes"]).exits(0);
    assert_eq!((sync(&one)[0], sync(&two)[1], two.sidecar_holds("quince")), (1, 1, false));

    two.json(&["forget", "skewed", "--yes"]);
    assert_eq!(
        (sync(&two), rows(&server, "sessions WHERE events IS NOT NULL")),
        ([0; 4], 2),
        "only its author withdraws it"
    );
    one.json(&["forget", "refunds", "--yes"]);
    assert_eq!([sync(&one), sync(&two), sync(&one)], [[0, 0, 1, 0], [0, 0, 0, 1], [0; 4]]);
    assert!(!two.sidecar_holds("marmalade"));
    assert_eq!(rows(&server, "session_messages WHERE session_id = 'refunds'"), 0);
}

/// Passes one connection on to the server, and drops it after `bytes` from the client.
fn cutting_proxy(port: u16, bytes: u64) -> u16 {
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let own = listener.local_addr().unwrap().port();
    std::thread::spawn(move || {
        let (client, server) =
            (listener.accept().unwrap().0, std::net::TcpStream::connect(("127.0.0.1", port)).unwrap());
        std::thread::scope(|scope| {
            scope.spawn(|| std::io::copy(&mut &server, &mut &client));
            let _ = std::io::copy(&mut (&client).take(bytes), &mut &server);
            [&client, &server].iter().for_each(|end| _ = end.shutdown(std::net::Shutdown::Both));
        });
    });
    own
}

#[test]
#[ignore = "needs PostgreSQL"]
fn parallel_writers_and_dropped_connections_lose_and_duplicate_nothing() {
    let server = Postgres::start();
    let (one, two) = team(&server);
    for (shop, name) in [(&one, "one"), (&two, "two")] {
        (0..70).for_each(|n| {
            _ = Claude::start(shop, &format!("{name}-{n}"), "2026-02-01T10:00:00Z")
                .user(format!("Task {n}"))
                .reply("Done.")
        });
    }
    for bytes in [300, 2000, 9000, 21_000] {
        let mut cut = one.clone();
        cut.variables.push((
            "BRAIN_DATABASE_URL",
            server
                .url("owner")
                .replace(&server.port.to_string(), &cutting_proxy(server.port, bytes).to_string())
                .into(),
        ));
        cut.brain(&["sync", "--yes"]).exits(1).says("team database failed");
    }
    std::thread::scope(|scope| [&one, &two, &one, &two].into_iter().for_each(|shop| _ = scope.spawn(|| sync(shop))));
    for shop in [&one, &two] {
        sync(shop);
        assert_eq!(shop.json(&["cost", "--team"])["sessions"], 140);
    }
    assert_eq!((rows(&server, "sessions"), rows(&server, "session_messages")), (140, 280));
}

#[test]
#[ignore = "needs PostgreSQL"]
fn only_the_owner_withdraws_another_author() {
    let server = Postgres::start();
    let (owner, reader) = team(&server);
    Claude::start(&owner, "first", "").user("The owner's");
    sync(&owner);
    server.add_logins(&["plain"]);
    admit(&server, "plain");
    let plain = member(&server.url("plain"), "three@example.com", SHOP);
    Claude::start(&plain, "second", "").user("About marmalade");
    assert_eq!([sync(&plain), sync(&reader)], [[1, 1, 0, 0], [0, 2, 0, 0]]);
    plain.brain(&["sync", "--withdraw-author", "one@example.com", "--yes"]).exits(1).says("owner");
    plain.brain(&["sync", "--withdraw", "first", "--yes"]).exits(1).says("owner");
    assert_eq!(owner.json(&["sync", "--withdraw-author", "Three@example.com", "--yes"])["withdrawn"], 1);
    assert_eq!([sync(&plain), sync(&reader)], [[0; 4], [0, 0, 0, 1]]);
    server.run("INSERT INTO brain.brain_migrations VALUES (99)");
    owner.brain(&["sync"]).exits(1).says("newer version");
}

#[test]
fn every_exported_link_joins_two_exported_nodes() {
    let shop = Sandbox::new();
    Claude::start(&shop, "chat", "2026-01-01T09:00:00Z").user("Add sessions").edit("src/session.rs");
    shop.save("summary: Began\ndecisions: [Use Redis for sessions]\ntranscript: chat\ntitle: Sessions\nended: 2026-01-01T10:00:00Z");
    shop.save_with("summary: Moved\ndecisions: [Do not use Redis for sessions]", &["--on-contradiction", "retire"]);
    let records: Vec<Value> =
        shop.brain(&["export"]).exits(0).out.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let of = |kind: &str| records.iter().filter(|record| record["record"] == kind).cloned().collect::<Value>();
    let (ids, links) = (column(&of("node"), "id"), of("link"));
    assert!(column(&links, "from").iter().chain(&column(&links, "to")).all(|id| ids.contains(id)));
    assert!(ids.contains(&"file:src/session.rs".into()) && ids.contains(&"session:chat".into()));
    assert_eq!(
        std::collections::BTreeSet::from_iter(column(&links, "type")),
        ["changed", "recorded", "replaced", "tells"].map(String::from).into()
    );
}
