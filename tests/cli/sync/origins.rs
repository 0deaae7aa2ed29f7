//! Which clones share one history.

use super::{SHOP, member, rows, sync};
use crate::database::Postgres;
use crate::sandbox::{Sandbox, column, fixture};
use crate::transcripts::Claude;

const STORE: &str = "https://example.com/team/store";

/// A clone with one session, whose id is `name`.
fn teammate(server: &Postgres, name: &str, origin: &str) -> Sandbox {
    let shop = member(&server.url("owner"), &format!("{name}@example.com"), origin);
    Claude::start(&shop, name, "").user(format!("The work of {name}"));
    shop
}

fn sessions(shop: &Sandbox) -> Vec<String> {
    let mut ids = column(&shop.json(&["sessions"])["sessions"], "id");
    ids.sort();
    ids
}

#[test]
#[ignore = "needs PostgreSQL"]
fn every_spelling_of_an_origin_finds_the_rows_of_version_1() {
    let server = Postgres::start();
    let version_1 = std::fs::read_to_string(fixture("stored/v1/team.sql")).unwrap();
    server.run(&version_1.replace("example.com/team/shop", "ssh.dev.azure.com/v3/acme/web/shop"));
    let over_https = teammate(&server, "https", "https://acme@dev.azure.com/acme/Web/_git/shop");
    let over_ssh = teammate(&server, "ssh", "git@ssh.dev.azure.com:v3/acme/Web/shop");
    assert_eq!([sync(&over_https), sync(&over_ssh)], [[1, 1, 0, 0], [1, 2, 0, 0]]);

    let over_https = teammate(&server, "scm", "https://git.example.com/scm/WEB/shop.git");
    let over_ssh = teammate(&server, "port", "ssh://git@git.example.com:7999/web/shop.git");
    assert_eq!([sync(&over_https), sync(&over_ssh)], [[1, 0, 0, 0], [1, 1, 0, 0]]);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn the_origin_and_the_author_are_what_git_would_say() {
    let server = Postgres::start();
    sync(&teammate(&server, "plain", SHOP));
    let shop = teammate(&server, "short", "work:shop");
    shop.git(&["config", "--unset", "user.email"]);
    shop.write("../home/work.inc", "[user]\nemail = at-work@example.com\n");
    shop.write(
        "../home/.gitconfig",
        "[user]\nemail = at-home@example.com\n[url \"https://example.com/team/\"]\ninsteadOf = work:\n\
         [includeIf \"hasconfig:remote.*.url:work:*\"]\npath = work.inc\n",
    );
    assert_eq!(sync(&shop), [1, 1, 0, 0]);
    assert_eq!(rows(&server, "sessions WHERE author = 'at-work@example.com'"), 1);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn teammates_with_the_old_and_the_new_address_share_one_history() {
    let server = Postgres::start();
    let [moved, stayed] = ["moved", "stayed"].map(|name| teammate(&server, name, SHOP));
    sync(&moved);
    sync(&stayed);
    moved.git(&["remote", "set-url", "origin", STORE]);
    Claude::start(&moved, "renamed", "").user("After the rename");
    moved.brain(&["sync"]).exits(3).says("one history with example.com/team/shop");
    assert_eq!(sync(&moved), [1, 1, 0, 0]);
    let fresh = teammate(&server, "fresh", STORE);
    for shop in [&fresh, &stayed, &moved] {
        sync(shop);
        assert_eq!(sessions(shop), ["fresh", "moved", "renamed", "stayed"]);
    }
    assert_eq!(moved.json(&["sync"])["pulled"], 0, "it asks only once");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_rename_is_followed_by_a_clone_that_only_version_1_has_synced() {
    let server = Postgres::start();
    let moved = teammate(&server, "moved", SHOP);
    sync(&moved);
    sync(&teammate(&server, "stayed", SHOP));
    for name in moved.list("../sidecar/state").iter().filter(|name| name.starts_with("sync-")) {
        let path = format!("../sidecar/state/{name}");
        let record: serde_json::Value = serde_json::from_str(&moved.read(&path)).unwrap();
        let as_before = serde_json::json!({"version": 1, "consented": true, "pushed": record["pushed"], "pulled": {}});
        moved.write(&path, as_before.to_string());
    }
    moved.git(&["remote", "set-url", "origin", STORE]);
    assert_eq!(sync(&moved), [0, 1, 0, 0]);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_clone_of_a_starter_that_gets_a_new_origin_is_another_project() {
    let server = Postgres::start();
    sync(&teammate(&server, "theirs", SHOP));
    let starter = teammate(&server, "synced", SHOP);
    sync(&starter);
    Claude::start(&starter, "unsynced", "").user("More on the starter");

    let product = starter.at("product");
    product.git(&["init", "-q"]);
    product.git(&["remote", "add", "origin", SHOP]);
    product.git(&["config", "user.email", "synced@example.com"]);
    product.json(&["sessions"]);
    product.git(&["remote", "set-url", "origin", STORE]);
    Claude::start(&product, "product", "").user("The new product");
    assert_eq!(sync(&product), [1, 0, 0, 0]);
    assert_eq!(rows(&server, "renames"), 0);
    assert_eq!(sync(&teammate(&server, "colleague", STORE)), [1, 1, 0, 0]);
    assert_eq!(sync(&teammate(&server, "starter", SHOP)), [1, 2, 0, 0]);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_join_is_declined_or_undone_with_a_flag() {
    let server = Postgres::start();
    let [declines, undoes] = ["declines", "undoes"].map(|name| teammate(&server, name, SHOP));
    sync(&declines);
    sync(&undoes);
    declines.git(&["remote", "set-url", "origin", "https://example.com/team/fork"]);
    undoes.git(&["remote", "set-url", "origin", STORE]);
    sync(&undoes);
    assert_eq!(rows(&server, "renames"), 1);
    for shop in [&declines, &undoes] {
        shop.json(&["sync", "--yes", "--separate"]);
        assert_eq!(sync(shop), [0; 4]);
    }
    assert_eq!(rows(&server, "renames"), 0);
}
