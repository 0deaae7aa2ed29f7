//! The agents that keep their sessions in SQLite, and how such a file is treated.

mod cursor;
#[expect(dead_code, reason = "the benchmark uses the rest")]
#[path = "../../../support/cursor.rs"]
mod editor;
mod guest;
mod opencode;

use crate::sandbox::{Sandbox, column};

/// Each turn of a session as `role: text`.
#[track_caller]
fn turns(shop: &Sandbox, id: &str) -> Vec<String> {
    let shown = &shop.json(&["show", id])["conversation"];
    column(shown, "role").iter().zip(column(shown, "text")).map(|(role, text)| format!("{role}: {text}")).collect()
}

/// The ids of the project's sessions, in order of name.
#[track_caller]
fn ids(shop: &Sandbox) -> Vec<String> {
    let mut ids = column(&shop.json(&["sessions"])["sessions"], "id");
    ids.sort();
    ids
}
