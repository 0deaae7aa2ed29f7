//! PostgreSQL as hosts run it: a private CA, a pooler, other roles and tables, and a database from version 1.

use postgres::error::SqlState;

use super::{SHOP, admit, member, rows, sync};
use crate::database::{PASSWORD, Postgres};
use crate::sandbox::{Run, Sandbox, fixture};
use crate::transcripts::Claude;

const TABLES: [&str; 5] = ["sessions", "session_messages", "session_files", "renames", "brain_migrations"];
/// A web API's roles, which get every new table and schema.
const OPEN_DEFAULTS: &str = "
    CREATE ROLE anon;
    CREATE ROLE authenticator LOGIN NOINHERIT IN ROLE anon;
    ALTER DEFAULT PRIVILEGES IN SCHEMA public GRANT ALL ON TABLES TO anon;
    ALTER DEFAULT PRIVILEGES GRANT SELECT ON TABLES TO anon, PUBLIC;
    ALTER DEFAULT PRIVILEGES GRANT USAGE ON SCHEMAS TO anon, PUBLIC;";

fn user(url: &str) -> Sandbox {
    member(url, "two@example.com", SHOP)
}

fn try_sync(url: &str, variables: &[(&'static str, &str)]) -> Run {
    let mut shop = user(url);
    shop.variables.extend(variables.iter().map(|(name, value)| (*name, value.into())));
    shop.brain(&["sync", "--yes"]).never_says(PASSWORD)
}

/// The number of rows that `role` sees, or `None` if it is refused.
fn rows_as(server: &Postgres, role: &str, table: &str) -> Option<i64> {
    let mut client = server.client();
    client.batch_execute(&format!("SET ROLE {role}")).unwrap();
    match client.query_one(&format!("SELECT count(*) FROM {table}"), &[]) {
        Err(error) if error.code() == Some(&SqlState::INSUFFICIENT_PRIVILEGE) => None,
        row => Some(row.unwrap().get(0)),
    }
}

/// It has no right on the schema, and none on a table either, in case the schema is opened one day.
#[track_caller]
fn assert_shut_out(server: &Postgres, role: &str) {
    assert_eq!(
        rows(server, &format!("pg_namespace WHERE nspname = 'brain' AND has_schema_privilege('{role}', oid, 'USAGE')")),
        0
    );
    for table in TABLES {
        let rights =
            format!("has_table_privilege('{role}', 'brain.{table}', 'SELECT, INSERT, UPDATE, DELETE, TRUNCATE')");
        assert_eq!(rows(server, &format!("(SELECT WHERE {rights}) AS granted")), 0, "{role} on {table}");
    }
}

fn version_1_in(schema: &str) -> String {
    std::fs::read_to_string(fixture("stored/v1/team.sql")).unwrap().replace("public.", &format!("{schema}."))
}

/// A client of version 1 counts these rows. It says "Upgrade brain" for more than one, and makes tables for none.
fn versions_seen_by_version_1(url: &str) -> i64 {
    let mut client = postgres::Client::connect(url, postgres::NoTls).unwrap();
    client.query_one("SELECT count(*) FROM brain_migrations", &[]).unwrap().get(0)
}

#[test]
#[ignore = "needs PostgreSQL"]
fn certificates_are_checked_and_the_password_is_never_shown() {
    let server = Postgres::start();
    let by_address = server.url("owner");
    let by_name = by_address.replace("127.0.0.1", "localhost");
    let ca = server.file("ca.crt");
    let stranger = server.file("client.crt");

    try_sync(&format!("{by_name}?sslmode=verify-full&sslrootcert={ca}&channel_binding=require"), &[]).exits(0);
    try_sync(&format!("{by_name}?sslmode=verify-full"), &[("PGSSLROOTCERT", &ca)]).exits(0);
    try_sync(&format!("{by_address}?sslmode=verify-ca&sslrootcert={ca}"), &[]).exits(0);
    for mode in ["verify-full", "require", "prefer"] {
        try_sync(&format!("{by_address}?sslmode={mode}&sslrootcert={ca}"), &[]).exits(1).says("verify-ca");
    }
    for query in ["sslmode=require", "sslmode=verify-ca", "sslrootcert=system"] {
        try_sync(&format!("{by_name}?{query}"), &[]).exits(1).says("certificate").says("sslrootcert=");
    }
    let with_wrong_ca = format!("{by_name}?sslmode=verify-ca&sslrootcert={stranger}");
    try_sync(&with_wrong_ca, &[("SSL_CERT_FILE", &ca), ("PGSSLROOTCERT", &ca)]).exits(1).says("certificate");
    if cfg!(target_os = "linux") {
        try_sync(&format!("{by_name}?sslrootcert=system"), &[("SSL_CERT_FILE", &ca)]).exits(0);
        try_sync(&format!("{by_address}?sslmode=verify-ca"), &[("SSL_CERT_FILE", &ca)]).exits(1).says("certificate");
    }
    try_sync(&format!("{by_name}?sslrootcert=missing.crt"), &[]).exits(1).says("missing.crt");
    try_sync(&format!("{by_name}?sslrootcert={}", server.file("hba.conf")), &[]).exits(1).says("no certificate");

    server.add_logins(&["certified"]);
    admit(&server, "certified");
    let certified = format!("{}?sslrootcert={ca}", by_name.replace("owner", "certified"));
    try_sync(&certified, &[]).exits(1).says("certificate");
    try_sync(&format!("{certified}&sslcert={stranger}&sslkey={}", server.file("client.key")), &[]).exits(0);

    try_sync(&format!("{by_name}?sslrotcert=x"), &[]).exits(1).says("`sslrotcert`");
    try_sync(&format!("postgres://owner:{PASSWORD}@db.invalid/shop?sslmode=disable"), &[]).exits(1).says("needs TLS");
    try_sync(&format!("mysql://owner:{PASSWORD}@localhost"), &[]).exits(1).says("BRAIN_DATABASE_URL");
    try_sync(&server.url("nobody"), &[]).exits(1).says("authentication failed");
    drop(server);
    try_sync(&by_address, &[]).exits(1).says("refused");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_self_signed_certificate_is_its_own_root() {
    let server = Postgres::with_certificate("");
    let by_address = format!("{}?sslmode=verify-full&sslrootcert={}", server.url("owner"), server.file("server.crt"));
    let by_name = by_address.replace("127.0.0.1", "localhost");
    try_sync(&by_name, &[]).exits(0);
    try_sync(&by_address, &[]).exits(1).says("certificate");
    try_sync(&by_name.replace("server.crt", "ca.crt"), &[]).exits(1).says("certificate");
}

#[test]
#[ignore = "needs PostgreSQL and PgBouncer"]
fn everything_works_through_a_transaction_pooler() {
    let server = Postgres::start();
    server.run(&version_1_in("public"));
    let pooler = server.pooler();
    let url = format!("{}?pgbouncer=true&connection_limit=1&schema=public", pooler.url);
    let team = ["a", "b", "c"].map(|name| member(&url, &format!("{name}@example.com"), SHOP));
    for (number, shop) in team.iter().enumerate() {
        Claude::start(shop, &format!("chat-{number}"), "").user("About quince").edit("src/jam.rs");
    }
    std::thread::scope(|scope| {
        for shop in &team {
            scope.spawn(|| sync(shop));
        }
    });
    sync(&team[2]);
    team[0].json(&["redact", "quince", "--yes"]);
    team[1].json(&["forget", "chat-1", "--yes"]);
    assert_eq!([sync(&team[0])[0], sync(&team[1])[2], sync(&team[2])[3]], [1, 1, 1]);
    assert_eq!(team[2].found("quince", "session"), ["chat-2"]);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_new_database_is_closed_to_default_grants_and_leaves_an_applications_tables_alone() {
    let server = Postgres::start();
    server.run(OPEN_DEFAULTS);
    server.run("CREATE TABLE sessions (token TEXT); INSERT INTO sessions VALUES ('a'); CREATE TABLE session_files ()");
    let owner = user(&server.url("owner"));
    Claude::start(&owner, "chat", "").user("About quince").edit("src/jam.rs");
    assert_eq!(sync(&owner), [1, 0, 0, 0]);

    assert_shut_out(&server, "anon");
    assert_eq!(rows_as(&server, "anon", "sessions"), Some(1), "the application's own");
    assert_eq!(rows_as(&server, "anon", "session_files"), Some(0), "the application's own");
    assert_eq!(rows_as(&server, "owner", "session_messages"), Some(1));
    server.run("GRANT ALL ON ALL TABLES IN SCHEMA public TO anon");
    assert_eq!(rows_as(&server, "anon", "session_messages"), None);

    server.add_logins(&["newcomer"]);
    assert_eq!(versions_seen_by_version_1(&server.url("newcomer")), 2);
    let newcomer = member(&server.url("newcomer"), "new@example.com", SHOP);
    let refusal = newcomer.brain(&["sync", "--yes"]).exits(1).says("no access");
    server.run(refusal.err.split_once("to run: ").unwrap().1);
    assert_eq!(sync(&newcomer), [0, 1, 0, 0]);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_role_that_may_not_create_the_schema_is_told_what_to_ask_for() {
    let server = Postgres::start();
    server.add_logins(&["tenant"]);
    let tenant = user(&server.url("tenant"));
    let refusal = tenant.brain(&["sync", "--yes"]).exits(1);
    server.run(refusal.err.split_once("run: ").unwrap().1);
    server.run("CREATE TABLE brain.sessions ()");
    tenant.brain(&["sync", "--yes"]).exits(1).says("Something else uses the schema");
    server.run("DROP TABLE brain.sessions");
    assert_eq!(sync(&tenant), [0; 4]);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn an_upgrade_keeps_members_and_drops_default_grants() {
    let server = Postgres::start();
    server.add_logins(&["named", "grouped", "by_default", "analyst", "dashboard", "departed"]);
    server.run(OPEN_DEFAULTS);
    server.run("ALTER DEFAULT PRIVILEGES GRANT ALL ON TABLES TO by_default, dashboard");
    server.run(&version_1_in("public"));
    server.run(
        "CREATE ROLE team ROLE grouped;
         CREATE ROLE web_anon ROLE authenticator;
         GRANT SELECT ON ALL TABLES IN SCHEMA public TO web_anon;
         GRANT SELECT, INSERT, UPDATE, DELETE ON sessions, session_messages, session_files TO named, team;
         GRANT SELECT ON brain_migrations TO named, team;
         GRANT SELECT ON session_messages TO analyst;
         UPDATE sessions SET pushed_by = 'by_default';
         INSERT INTO sessions (id, project, author, pushed_by, key) VALUES ('gone', 'p', 'a', 'departed', 1)",
    );
    assert_eq!(rows_as(&server, "anon", "session_messages"), Some(2));

    user(&server.url("named")).brain(&["sync", "--yes"]).exits(1).says("role owner").says("run `brain sync` once");
    let owner = user(&server.url("owner"));
    owner.brain(&["sync", "--dry-run"]).exits(0);
    assert_eq!(versions_seen_by_version_1(&server.url("named")), 1, "a preview changes nothing");
    owner
        .brain(&["sync", "--yes"])
        .exits(0)
        .says("keep their access: analyst, by_default, named, team.")
        .says("PUBLIC, anon, dashboard, web_anon.");

    assert_eq!(["sessions", "session_messages", "session_files"].map(|table| rows(&server, table)), [2, 2, 2]);
    for role in ["anon", "web_anon", "dashboard", "departed"] {
        assert_shut_out(&server, role);
        assert_eq!(rows_as(&server, role, "session_messages"), None);
    }
    assert_eq!(rows_as(&server, "analyst", "session_messages"), Some(2));
    assert_eq!(rows_as(&server, "analyst", "brain.sessions"), None);
    for role in ["named", "grouped", "by_default"] {
        let shop = member(&server.url(role), &format!("{role}@example.com"), SHOP);
        Claude::start(&shop, role, "").user("Still here");
        assert_eq!(sync(&shop)[0], 1, "{role}");
        assert_eq!(shop.found("marmalade", "author"), ["one@example.com"]);
        assert_eq!(versions_seen_by_version_1(&server.url(role)), 2);
    }
}

#[test]
#[ignore = "needs PostgreSQL"]
fn version_1_is_upgraded_from_whichever_schema_it_is_in() {
    let server = Postgres::start();
    server.add_logins(&["tenant"]);
    for (database, schema, search_path) in
        [("odd", "\"Our Team\"", "\"Our Team\""), ("same", "brain", "brain"), ("unlisted", "team", "public")]
    {
        server.run(&format!("CREATE DATABASE {database} OWNER tenant"));
        server.run(&format!("ALTER DATABASE {database} SET search_path = {search_path}"));
        let url = format!("{}/{database}", server.url("tenant").strip_suffix("/postgres").unwrap());
        let mut client = postgres::Client::connect(&url, postgres::NoTls).unwrap();
        client.batch_execute(&format!("CREATE SCHEMA {schema}; {}", version_1_in(schema))).unwrap();

        let shop = user(&url);
        assert_eq!([sync(&shop), sync(&shop)], [[0, 1, 0, 0], [0; 4]], "{schema}");
        let mut count =
            |table: &str| client.query_one(&format!("SELECT count(*) FROM {table}"), &[]).unwrap().get::<_, i64>(0);
        assert_eq!([count("brain.session_messages"), count(&format!("{schema}.brain_migrations"))], [2, 2]);
    }
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_second_history_in_one_database_is_not_passed_over() {
    let server = Postgres::start();
    sync(&user(&server.url("owner")));
    server.run(&format!("CREATE SCHEMA other; {}", version_1_in("other")));
    try_sync(&server.url("owner"), &[]).exits(0);
    try_sync(&format!("{}?options=-csearch_path%3Dother", server.url("owner")), &[]).exits(1).says("more than once");
}
