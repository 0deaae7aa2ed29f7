//! `brain forget`.

use serde_json::json;

use super::ui::Ui;
use super::{args, confirm, query, sessions};
use crate::erase::forget::{self, Selection};
use crate::error::{Error, Result};
use crate::project::Project;
use crate::reports::sessions::{Row, row};
use crate::save::gate::Status;
use crate::search::index::Freshness;
use crate::search::scope::ScopeOptions;
use crate::store::archive;
use crate::text::{count, shell_word};

/// So many of the sessions are listed above the question.
const MOST_LISTED: usize = 20;

/// The sessions to forget: their keys, and in the same order what is shown of them.
struct Chosen {
    keys: Vec<u64>,
    rows: Vec<Row>,
}

pub fn run(ui: &mut Ui, project: &Project, args: args::Forget) -> Result<()> {
    let Chosen { keys, rows } = choose(ui, project, &args)?;
    if !ui.json {
        let when_empty = "No transcript matches; there is nothing to forget.";
        ui.list("sessions", &rows, MOST_LISTED, when_empty, sessions::print_row);
    }
    let question = format!("Delete {} from the archive for good?", count(rows.len(), "session"));
    let status = if rows.is_empty() {
        Status::Unchanged
    } else if confirm::may_go_ahead(ui, args.consent, &question, false)? {
        forget::sessions(project, &keys)?;
        note_kept_drafts(ui, project, &keys);
        Status::Saved
    } else {
        Status::Preview
    };
    report(ui, status, &rows);
    if status == Status::Preview { args.consent.after_preview() } else { Ok(()) }
}

fn choose(ui: &mut Ui, project: &Project, args: &args::Forget) -> Result<Chosen> {
    let filter = args.filters.filter(project)?;
    if args.ids.is_empty() && args.project.is_none() && !filter.has_period() && !filter.has_facets() {
        return Err(Error::usage("Nothing was named to forget")
            .hint("Give session ids, --project, or filters such as --until 2026-01-31."));
    }
    let options = ScopeOptions {
        all: args.filters.all || args.project.is_some(),
        freshness: Freshness::Thorough,
        searches: false,
        ..ScopeOptions::default()
    };
    let selection = Selection { ids: &args.ids, project: args.project.as_deref(), filter: &filter };
    query::opened(ui, project, options, |scope| {
        let transcripts = selection.transcripts(scope)?;
        Ok(Chosen {
            keys: transcripts.iter().map(|transcript| transcript.key).collect(),
            rows: transcripts.iter().map(|transcript| row(scope, None, Some(transcript))).collect(),
        })
    })
}

fn report(ui: &mut Ui, status: Status, rows: &[Row]) {
    if ui.json {
        let status = if status == Status::Saved { json!("forgotten") } else { json!(status) };
        ui.print_json(&json!({"status": status, "sessions": rows}));
    } else if status == Status::Saved {
        let sessions = count(rows.len(), "session");
        ui.line(&format!("Forgot {sessions}. The agents' own files and the brain are untouched."));
    }
}

/// A draft holds notes that the user may still want to save, so it outlives its session's transcript.
fn note_kept_drafts(ui: &mut Ui, project: &Project, forgotten: &[u64]) {
    let drafts = project.draft_store().and_then(|store| store.all()).unwrap_or_default();
    for draft in drafts {
        if draft.transcript().is_some_and(|id| forgotten.contains(&archive::session_key(id))) {
            let session = shell_word(&draft.session);
            let how = format!("`brain note --session {session}` shows them, and `brain redact` removes a text");
            ui.note(&format!("The unsaved notes of session {session} are kept. {how}."));
        }
    }
}
