//! A test that needs a server, a browser or a download is stopped unless it is marked as ignored.

use crate::browser::Browser;
use crate::sandbox::{Sandbox, models};

#[test]
#[cfg(unix)]
#[should_panic(expected = "#[ignore = \"needs PostgreSQL\"]")]
fn one_that_starts_a_database() {
    crate::database::Postgres::start();
}

#[test]
#[should_panic(expected = "#[ignore = \"needs Chromium\"]")]
fn one_that_starts_a_browser() {
    Browser::start();
}

#[test]
#[should_panic(expected = "#[ignore = \"needs the embedding model\"]")]
fn one_that_fetches_the_model() {
    models();
}

#[test]
#[should_panic(expected = "#[ignore = \"needs strace\"]")]
fn one_that_traces_a_command() {
    Sandbox::plain().command("strace", &[]);
}
