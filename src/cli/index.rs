//! `brain index`, `model install` and `brain forget`.

use std::path::Path;

use serde_json::json;

use super::ui::Ui;
use super::{args, confirm, query, sessions};
use crate::agents::Format;
use crate::agents::discover::Found;
use crate::erase::forget;
use crate::error::{Error, IoContext, Result};
use crate::files::stamp::Stamp;
use crate::identity::Identity;
use crate::models::embed::model;
use crate::models::embed::model::Origin;
use crate::project::{Project, background};
use crate::reports::coverage::{Coverage, coverage};
use crate::reports::sessions::Row;
use crate::save::gate::Status;
use crate::search::index::Freshness;
use crate::search::meaning::{self, HOW_TO_GET_IT};
use crate::search::scope::{Filter, Scope, ScopeOptions};
use crate::store::ingest::Tally;
use crate::store::{archive, catalog};
use crate::text::{count, shell_word};
use crate::{reports, upkeep};

/// `forget` lists this many of the sessions that it asks about.
const MOST_LISTED: usize = 20;

pub fn index(ui: &mut Ui, project: &Project, args: args::Index) -> Result<()> {
    if args.background {
        return upkeep::run_detached(project);
    }
    let mut extra = Vec::new();
    for typed in &args.import {
        let path = project.workspace.absolute(typed);
        extra.push(Found { stamp: Stamp::of(&path.metadata().cannot("read", &path)?), format: Format::GENERIC, path });
    }
    let freshness = if args.rebuild { Freshness::Rebuilt } else { Freshness::Thorough };
    let options = ScopeOptions { all: true, freshness, extra: &extra, ..ScopeOptions::default() };
    let mut tally = Tally::default();
    let report = query::opened(ui, project, options, |scope| {
        tally = scope.index.tally.clone();
        coverage(scope)
    })?;
    ui.warn_all(&tally.problems);
    let done = slow_work(ui, project, &args)?;
    if ui.json {
        let mut json = json!(report);
        json["this_run"] = json!(tally);
        json["waited_for"] = json!(done);
        ui.print_json(&json);
    } else {
        print_report(ui, &report, &tally);
        if let Some(done) = done {
            ui.line(&format!("Embedded {}.", count(done.embedded, "passage")));
        }
    }
    ui.warn_all(&report.warnings());
    Ok(())
}

/// With `--embed`, does the embedding and the LLM's share. Otherwise leaves them to a background process.
fn slow_work(ui: &mut Ui, project: &Project, args: &args::Index) -> Result<Option<upkeep::Done>> {
    let settings = project.settings(None)?;
    let has_slow_work = meaning::model_name(project, &settings).is_some() || settings.chat.is_some();
    if !args.embed {
        if has_slow_work && let Err(error) = background::start(project) {
            ui.warn(&format!("Background work stopped: {error}"));
        }
        return Ok(None);
    }
    if !has_slow_work {
        return Err(Error::new("The keyword index is current, but there is no model to embed with").hint(HOW_TO_GET_IT));
    }
    let progress = query::Progress::new();
    upkeep::run(project, &|stage, done, total| progress.show(stage, done, total)).map(Some)
}

fn print_report(ui: &mut Ui, report: &Coverage, tally: &Tally) {
    let files = count(tally.files_read as usize, "changed file");
    ui.line(&format!("Read {files} with {}.", count(tally.new_messages as usize, "new message")));
    let agents: Vec<String> = report.agents.iter().map(|(agent, sessions)| format!("{sessions} {agent}")).collect();
    let agents = if agents.is_empty() { String::new() } else { format!(" ({})", agents.join(", ")) };
    ui.line(&format!("The index has {}{agents}.", count(report.sessions, "transcript")));
}

pub fn install_model(ui: &mut Ui, project: &Project, from: Option<&Path>) -> Result<()> {
    let home = &project.env.sidecar;
    let folder = from.map(|from| project.workspace.absolute(from));
    let hub = std::env::var("HF_ENDPOINT").unwrap_or_else(|_| "https://huggingface.co".into());
    let origin = folder.as_deref().map_or(Origin::Hub(&hub), Origin::Folder);
    home.create(&home.models())?;
    let progress = query::Progress::new();
    let fetched =
        model::install(&home.models(), &origin, &|done, total| progress.show("Fetching the model", done, total))?;
    drop(progress);
    if ui.json {
        let status = if fetched { "installed" } else { "unchanged" };
        ui.print_json(&json!({"status": status, "model": model::NAME, "path": model::folder(&home.models())}));
    } else if fetched {
        ui.line(&format!(
            "Installed {}. The next search starts embedding in the background; `brain index --embed` waits for it.",
            model::NAME
        ));
    } else {
        ui.line(&format!("{} is installed already, and its checksums are right.", model::NAME));
    }
    Ok(())
}

pub fn forget(ui: &mut Ui, project: &Project, args: args::Forget) -> Result<()> {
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
    let mut keys = Vec::new();
    let rows: Vec<Row> = query::opened(ui, project, options, |scope| {
        let chosen = chosen(scope, &args, &filter)?;
        keys = chosen.iter().map(|session| session.key).collect();
        Ok(chosen.iter().map(|session| reports::sessions::row(scope, None, Some(session))).collect())
    })?;
    if !ui.json {
        ui.list(
            "sessions",
            &rows,
            MOST_LISTED,
            "No transcript matches; there is nothing to forget.",
            sessions::print_row,
        );
    }
    let question = format!("Delete {} from the archive for good?", count(rows.len(), "session"));
    let status =
        if rows.is_empty() { Status::Unchanged } else { confirm::go_ahead(ui, args.consent, &question, false)? };
    if status == Status::Saved {
        forget::sessions(project, &keys)?;
        note_kept_drafts(ui, project, &keys);
    }
    if ui.json {
        let status = if status == Status::Saved { json!("forgotten") } else { json!(status) };
        ui.print_json(&json!({"status": status, "sessions": rows}));
    } else if status == Status::Saved {
        ui.line(&format!(
            "Forgot {}. The agents' own files and the brain are untouched.",
            count(rows.len(), "session")
        ));
    }
    if status == Status::Preview { args.consent.after_preview() } else { Ok(()) }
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

/// The transcripts that the ids name, else those that pass the filter and are of the named project.
fn chosen(scope: &Scope, args: &args::Forget, filter: &Filter) -> Result<Vec<catalog::IndexedSession>> {
    let no_transcript = |id: &str| {
        Error::new(format!("Session {id} has no transcript"))
            .hint("To take text out of the brain, edit it or use `brain redact`.")
    };
    if !args.ids.is_empty() {
        return args
            .ids
            .iter()
            .map(|id| reports::sessions::find(scope, id)?.transcript.ok_or_else(|| no_transcript(id)))
            .collect();
    }
    let mut sessions = scope.transcripts(filter)?;
    if let Some(name) = &args.project {
        let folder = scope.project.workspace.absolute(name.as_ref());
        let own_places = folder.is_dir().then(|| scope.places_of(&Identity::of(&folder)));
        sessions.retain(|session| match &own_places {
            Some(keys) => keys.contains(&session.place),
            None => scope.places.get(&session.place).is_some_and(|place| place.is_named_by(name)),
        });
    }
    Ok(sessions)
}
