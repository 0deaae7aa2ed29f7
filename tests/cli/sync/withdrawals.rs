//! A withdrawal reaches the server, or `sync` fails and says why.

use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::mpsc::{Receiver, channel};

use brain::store::{Home, archive};

use super::{SHOP, admit, member, rows, sync, team};
use crate::database::Postgres;
use crate::sandbox::{PROGRAM, Sandbox};
use crate::transcripts::Claude;

/// Whether `text` is in any column, compressed or not.
fn server_holds(server: &Postgres, text: &str) -> bool {
    let mut client = server.client();
    let mut content = String::new();
    for table in ["sessions", "session_messages", "session_files"] {
        for row in client.query(&format!("SELECT whole::text FROM brain.{table} AS whole"), &[]).unwrap() {
            content += row.get(0);
        }
    }
    for row in client.query("SELECT events FROM brain.sessions WHERE events IS NOT NULL", &[]).unwrap() {
        content += &String::from_utf8_lossy(&zstd::decode_all(row.get::<_, &[u8]>(0)).unwrap());
    }
    content.contains(text)
}

fn machine(server: &Postgres) -> Sandbox {
    member(&server.url("owner"), "one@example.com", SHOP)
}

fn archive_file(shop: &Sandbox, id: &str) -> std::path::PathBuf {
    archive::path(&Home::at(shop.root.join("sidecar")), archive::session_key(id))
}

#[test]
#[ignore = "needs PostgreSQL"]
fn what_the_authors_other_machine_takes_back_stays_gone() {
    let server = Postgres::start();
    let [desktop, laptop] = [machine(&server), machine(&server)];
    let mut session = Claude::start(&desktop, "redacted", "");
    session.user("Ask Bluebird about it").edit("src/Bluebird.rs");
    let mut forgotten = Claude::start(&desktop, "forgotten", "");
    forgotten.user("About quince");
    sync(&desktop);
    sync(&laptop);

    laptop.json(&["redact", "Bluebird", "--yes"]);
    laptop.json(&["forget", "forgotten", "--yes"]);
    let [pushed, _, withdrawn, _] = sync(&laptop);
    assert_eq!([pushed, withdrawn], [1, 1]);
    assert!(!server_holds(&server, "Bluebird") && !server_holds(&server, "quince"));

    session.reply("Bluebird likes marmalade.");
    forgotten.reply("More quince.");
    assert_eq!(sync(&desktop), [1, 0, 0, 0]);
    assert!(server_holds(&server, "Ask [redacted] about it") && !server_holds(&server, "Bluebird.rs"));
    // Only the laptop has the rule for what was said since.
    sync(&laptop);
    assert!(server_holds(&server, "[redacted] likes marmalade."));
    assert!(!server_holds(&server, "Bluebird") && !server_holds(&server, "quince"));

    // A machine that has lost its memory offers everything again.
    for name in desktop.list("../sidecar/state").iter().filter(|name| name.starts_with("sync-")) {
        std::fs::remove_file(desktop.root.join("sidecar/state").join(name)).unwrap();
    }
    assert_eq!(sync(&desktop), [0; 4]);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_new_address_or_origin_hides_nothing_from_a_withdrawal() {
    let server = Postgres::start();
    let [desktop, laptop] = [machine(&server), machine(&server)];
    for word in ["apricot", "bilberry", "cherry", "damson"] {
        Claude::start(&desktop, &word[..2], "").user(format!("About {word}"));
    }
    sync(&desktop);
    sync(&laptop);
    for (shop, id, forgotten, redacted) in
        [(&desktop, "ap", "apricot", "bilberry"), (&laptop, "ch", "cherry", "damson")]
    {
        shop.git(&["config", "user.email", "one@new.example"]);
        shop.json(&["forget", id, "--yes"]);
        shop.git(&["remote", "set-url", "origin", "https://example.com/team/store"]);
        shop.json(&["redact", redacted, "--yes"]);
        shop.json(&["sync", "--yes", "--separate"]);
        assert!(!server_holds(&server, forgotten) && !server_holds(&server, redacted), "{id}");
    }
    assert_eq!(rows(&server, "sessions WHERE digest IS NOT NULL"), 2);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_session_that_was_trimmed_or_has_expired_here_is_still_redacted_there() {
    let server = Postgres::start();
    let shop = machine(&server);
    let old = Claude::start(&shop, "old", "2020-01-01T10:00:00Z").user("Old apricot").path.clone();
    let mut long = Claude::start(&shop, "long", "");
    long.user("First bilberry").reply("Second").user("Third");
    sync(&shop);
    std::fs::remove_file(old).unwrap();
    shop.configure("session: {retention_days: 30, max_messages_stored: 1}");
    long.reply("Fourth");
    sync(&shop);
    assert!(!shop.sidecar_holds("apricot") && !archive_file(&shop, "old").exists());
    assert_eq!(rows(&server, "session_messages"), 5, "a shorter copy takes nothing away");

    shop.json(&["redact", "apricot", "--yes"]);
    shop.json(&["redact", "bilberry", "--yes"]);
    assert_eq!(sync(&shop)[0], 2);
    assert!(!server_holds(&server, "apricot") && !server_holds(&server, "bilberry"));
    shop.brain(&["sync", "--withdraw", "older", "--yes"]).exits(1).says("no session older");
    assert_eq!(shop.json(&["sync", "--withdraw", "old", "--yes"])["withdrawn"], 1);
    assert_eq!(rows(&server, "session_messages"), 4);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_copy_that_ends_earlier_is_redacted_and_cuts_nothing_off() {
    let server = Postgres::start();
    let [ahead, behind] = [machine(&server), machine(&server)];
    Claude::start(&ahead, "chat", "2026-02-01T10:00:00Z").user("About quince").reply("More quince, and marmalade");
    Claude::start(&behind, "chat", "2026-02-01T10:00:00Z").user("About quince");
    sync(&ahead);
    behind.json(&["redact", "quince", "--yes"]);
    assert_eq!(sync(&behind)[0], 1);
    assert!(!server_holds(&server, "quince") && server_holds(&server, "marmalade"));
}

#[test]
#[ignore = "needs PostgreSQL"]
fn new_rules_reach_every_project_even_one_that_is_now_excluded() {
    let server = Postgres::start();
    let shop = machine(&server);
    let blog = shop.at("blog");
    blog.git(&["init", "-q"]);
    blog.git(&["remote", "add", "origin", "https://example.com/team/blog"]);
    blog.git(&["config", "user.email", "one@example.com"]);
    Claude::start(&shop, "in-shop", "").user("About case-47");
    Claude::start(&shop, "forgotten", "").user("About quince");
    Claude::start(&blog, "in-blog", "").user("About case-48");
    sync(&shop);
    sync(&blog);

    shop.json(&["forget", "forgotten", "--yes"]);
    shop.configure("redact: ['case-\\d+']\nexclude_projects: [example.com/team/shop]");
    Claude::start(&shop, "private", "").user("About marmalade");
    shop.brain(&["sync"]).exits(1).says("Pushed 2 sessions").says("withdrew 1").says("exclude_projects");
    assert!(["case-4", "quince", "marmalade"].iter().all(|text| !server_holds(&server, text)));
    assert_eq!(shop.json(&["sync", "--withdraw-author", "one@example.com", "--yes"])["withdrawn"], 1);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_secret_that_earlier_rules_let_through_leaves_the_server() {
    let server = Postgres::start();
    let shop = machine(&server);
    Claude::start(&shop, "chat", "").user(format!("Deploy with {}", "x".repeat(40)));
    sync(&shop);
    let secret = format!("ghp_{}", "a1B2c3D4e5F6".repeat(3));
    let mut client = server.client();
    let packed: Vec<u8> = client.query_one("SELECT events FROM brain.sessions", &[]).unwrap().get(0);
    let mut plain = zstd::decode_all(&packed[..]).unwrap();
    let at = memchr::memmem::find(&plain, b"xxxxxxxx").unwrap();
    plain[at..at + secret.len()].copy_from_slice(secret.as_bytes());
    let packed = zstd::encode_all(&plain[..], 0).unwrap();
    client.execute("UPDATE brain.sessions SET events = $1, digest = 1, summary = $2", &[&packed, &secret]).unwrap();
    assert!(server_holds(&server, &secret));
    assert_eq!(sync(&machine(&server))[0], 1);
    assert!(!server_holds(&server, &secret));
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_redacted_text_leaves_a_sessions_id_too() {
    let server = Postgres::start();
    let (one, two) = team(&server);
    let mut session = Claude::start(&one, "bluebird-audit", "");
    session.user("About marmalade").edit("src/jam.rs");
    sync(&one);
    sync(&two);
    one.json(&["redact", "bluebird", "--yes"]);
    session.reply("Done.");
    assert_eq!([sync(&one), sync(&two)], [[1, 0, 0, 0], [0, 1, 0, 0]]);
    assert!(!server_holds(&server, "bluebird") && !two.sidecar_holds("bluebird"));
    assert_eq!(["sessions", "session_messages", "session_files"].map(|table| rows(&server, table)), [1, 2, 1]);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_change_that_row_security_skips_fails_until_it_is_made() {
    let server = Postgres::start();
    let (mut shop, teammate) = team(&server);
    Claude::start(&shop, "redacted", "").user("About quince");
    Claude::start(&shop, "forgotten", "").user("About damson");
    sync(&shop);
    server.add_logins(&["plain"]);
    admit(&server, "plain");
    shop.variables.push(("BRAIN_DATABASE_URL", server.url("plain").into()));
    Claude::start(&teammate, "theirs", "").user("About marmalade");
    sync(&teammate);

    shop.json(&["redact", "quince", "--yes"]);
    shop.json(&["forget", "forgotten", "--yes"]);
    for _ in 0..2 {
        let run =
            shop.brain(&["sync", "--json"]).exits(1).says("Session redacted stays").says("Session forgotten stays");
        assert_eq!(run.says("role owner").json()["status"], "incomplete");
    }
    assert_eq!(shop.found("marmalade", "session"), ["theirs"], "the rest is done");
    shop.brain(&["sync", "--withdraw-author", "one@example.com", "--yes"]).exits(1).says("row security");

    server.run("UPDATE brain.sessions SET pushed_by = 'plain'");
    server.run("CREATE POLICY kept ON brain.session_messages AS RESTRICTIVE FOR DELETE USING (false)");
    shop.brain(&["sync"]).exits(1).says("Row security keeps session");
    server.run("DROP POLICY kept ON brain.session_messages");
    assert_eq!(sync(&shop), [1, 0, 1, 0]);
    assert!(!server_holds(&server, "quince") && !server_holds(&server, "damson"));
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_teammates_session_is_left_on_the_server_and_the_user_is_told() {
    let server = Postgres::start();
    let (one, two) = team(&server);
    Claude::start(&one, "redacted", "").user("About quince");
    Claude::start(&one, "forgotten", "").user("About damson");
    sync(&one);
    sync(&two);
    two.json(&["redact", "quince", "--yes"]);
    two.json(&["forget", "forgotten", "--yes"]);
    two.brain(&["sync"]).exits(0).says("keeps 1 session by one@example.com").says("such as redacted");
    two.brain(&["sync"]).exits(0).never_says("Warning");
    assert!(server_holds(&server, "quince") && server_holds(&server, "damson"));
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_session_that_grew_and_was_redacted_leaves_no_old_words_with_a_teammate() {
    let server = Postgres::start();
    let (one, two) = team(&server);
    let mut session = Claude::start(&one, "chat", "");
    session.user("About quince");
    sync(&one);
    sync(&two);
    assert_eq!(two.found("quince", "session"), ["chat"]);
    session.reply("And marmalade.");
    one.json(&["redact", "quince", "--yes"]);
    sync(&one);
    sync(&two);
    assert!(!two.sidecar_holds("quince") && two.sidecar_holds("marmalade"));
}

#[test]
#[ignore = "needs PostgreSQL"]
fn damage_on_one_side_is_mended_from_the_other_and_never_spreads() {
    let server = Postgres::start();
    let (one, two) = team(&server);
    let transcript = Claude::start(&one, "chat", "").user("About marmalade").reply("Done.").path.clone();
    let mut growing = Claude::start(&one, "growing", "");
    growing.user("About quince");
    sync(&one);
    sync(&two);
    std::fs::remove_file(transcript).unwrap();
    for shop in [&one, &two] {
        let mut bytes = std::fs::read(archive_file(shop, "chat")).unwrap();
        let in_last_frame = bytes.len() - 10;
        bytes[in_last_frame] ^= 0xff;
        std::fs::write(archive_file(shop, "chat"), bytes).unwrap();
        shop.brain(&["index", "--rebuild"]);
        sync(shop);
    }
    assert_eq!(rows(&server, "session_messages WHERE session_id = 'chat'"), 2);
    assert_eq!(two.found("marmalade", "session"), ["chat"]);

    // Without its header, a copy no longer says that it is one.
    let whole = std::fs::read(archive_file(&two, "chat")).unwrap();
    std::fs::write(archive_file(&two, "chat"), [&[0; 30], &whole[30..]].concat()).unwrap();
    two.brain(&["index", "--rebuild"]);
    assert_eq!(sync(&two), [0, 1, 0, 0]);
    assert_eq!(two.found("marmalade", "author"), ["one@example.com"]);

    server.run("UPDATE brain.sessions SET events = 'rubbish', digest = 1 WHERE id = 'growing'");
    two.brain(&["sync"]).exits(0).says("damaged in the database");
    machine(&server).brain(&["sync", "--yes"]).exits(1).says("--withdraw growing");
    assert_eq!([sync(&one), sync(&machine(&server))], [[1, 0, 0, 0], [0, 2, 0, 0]]);
}

/// Passes one connection on to the server until the client sends `text`, and then hands over the client's end.
fn proxy_until(server_port: u16, text: &'static str) -> (u16, Receiver<TcpStream>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    let (sender, receiver) = channel();
    std::thread::spawn(move || {
        let mut client = listener.accept().unwrap().0;
        let mut server = TcpStream::connect(("127.0.0.1", server_port)).unwrap();
        let [mut answers, mut back] = [&server, &client].map(|end| end.try_clone().unwrap());
        std::thread::spawn(move || std::io::copy(&mut answers, &mut back));
        let mut sent = Vec::new();
        let mut buffer = [0; 4096];
        while let Ok(length @ 1..) = client.read(&mut buffer) {
            sent.extend(&buffer[..length]);
            if memchr::memmem::find(&sent, text.as_bytes()).is_some() {
                return sender.send(client).unwrap();
            }
            server.write_all(&buffer[..length]).unwrap();
        }
    });
    (port, receiver)
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_session_withdrawn_after_a_pull_was_cut_short_is_gone_at_once() {
    let server = Postgres::start();
    let author = machine(&server);
    for number in 0..51 {
        Claude::start(&author, &format!("first-{number}"), "").user(format!("About jam{number}x")).reply("Done.");
    }
    Claude::start(&author, "second-batch", "").user("The last").reply("Done.");
    sync(&author);

    for (number, is_killed) in [(0, false), (1, true)] {
        let reader = member(&server.url("owner"), "two@example.com", SHOP);
        let (port, reached) = proxy_until(server.port, "second-batch");
        let mut command = reader.command(PROGRAM, &["sync", "--yes"]);
        command.env("BRAIN_DATABASE_URL", server.url("owner").replace(&server.port.to_string(), &port.to_string()));
        let mut pull = command.stdout(std::process::Stdio::null()).stderr(std::process::Stdio::null()).spawn().unwrap();
        let connection = reached.recv().unwrap();
        if is_killed {
            pull.kill().unwrap();
        }
        let _ = connection.shutdown(std::net::Shutdown::Both);
        assert!(!pull.wait().unwrap().success());
        let word = format!("jam{number}x");
        assert!(reader.sidecar_holds(&word));

        author.json(&["forget", &format!("first-{number}"), "--yes"]);
        sync(&author);
        assert_eq!(sync(&reader)[3], 1);
        assert!(!reader.sidecar_holds(&word));
        assert_eq!(reader.json(&["cost", "--team"])["sessions"], 51 - number);
    }
}
