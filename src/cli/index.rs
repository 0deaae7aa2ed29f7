//! `brain index` and `brain forget`.

use serde_json::json;

use super::confirm::{self, Status};
use super::ui::Ui;
use super::{args, query, sessions};
use crate::agents::Format;
use crate::agents::discover::Found;
use crate::erase::forget;
use crate::error::{Error, IoContext, Result};
use crate::files::stamp::Stamp;
use crate::identity::Identity;
use crate::models::embed::model;
use crate::models::embed::model::Origin;
use crate::project::Project;
use crate::reports;
use crate::search::index::Freshness;
use crate::search::meaning::HOW_TO_GET_IT;
use crate::search::scope::{Filter, Opening, Scope};
use crate::store::catalog;
use crate::text::count;
use crate::upkeep;

pub fn index(ui: &mut Ui, project: &Project, args: args::Index) -> Result<()> {
    if args.background {
        return upkeep::run_detached(project);
    }
    let found = |path: &std::path::PathBuf| {
        let path = project.workspace.absolute(path);
        Ok(Found { stamp: Stamp::of(&path.metadata().cannot("read", &path)?), format: Format::Generic, path })
    };
    let extra = args.import.iter().map(found).collect::<Result<Vec<_>>>()?;
    let freshness = if args.rebuild { Freshness::Rebuilt } else { Freshness::Thorough };
    let (report, tally) =
        query::opened(ui, project, Opening { all: true, freshness, extra: &extra, ..Opening::default() }, |scope| {
            Ok((reports::coverage::coverage(scope)?, scope.index.tally.clone()))
        })?;
    ui.warn_all(&tally.problems);
    let settings = project.settings(None)?;
    let has_slow_work = project.model(&settings).is_some() || settings.chat.is_some();
    if args.embed && !has_slow_work {
        return Err(Error::new("The keyword index is current, but there is no model to embed with").hint(HOW_TO_GET_IT));
    }
    let progress = query::Progress::new();
    let done = args
        .embed
        .then(|| upkeep::run(project, &|stage, done, total| progress.show(stage, done, total)))
        .transpose()?;
    drop(progress);
    if has_slow_work && !args.embed {
        upkeep::start(project).unwrap_or_else(|error| ui.warn(&format!("Background work stopped: {error}")));
    }
    if ui.json {
        let mut json = json!(report);
        (json["this_run"], json["waited_for"]) = (json!(tally), json!(done));
        ui.print_json(&json);
    } else {
        let agents: Vec<String> = report.agents.iter().map(|(agent, sessions)| format!("{sessions} {agent}")).collect();
        let agents = if agents.is_empty() { String::new() } else { format!(" ({})", agents.join(", ")) };
        ui.line(&format!(
            "Read {} with {}.",
            count(tally.files_read as usize, "changed file"),
            count(tally.new_messages as usize, "new message")
        ));
        ui.line(&format!("The index has {}{agents}.", count(report.sessions, "transcript")));
        done.iter().for_each(|done| ui.line(&format!("Embedded {}.", count(done.embedded, "passage"))));
    }
    ui.warn_all(&report.warnings());
    Ok(())
}

pub fn install_model(ui: &mut Ui, project: &Project, from: Option<&std::path::Path>) -> Result<()> {
    let (home, progress) = (&project.env.sidecar, query::Progress::new());
    let (folder, hub) = (
        from.map(|from| project.workspace.absolute(from)),
        std::env::var("HF_ENDPOINT").unwrap_or_else(|_| "https://huggingface.co".into()),
    );
    home.create(&home.models())?;
    let fetched = model::install(
        &home.models(),
        &folder.as_deref().map_or(Origin::Hub(&hub), Origin::Folder),
        &|done, total| progress.show("Fetching the model", done, total),
    )?;
    drop(progress);
    if ui.json {
        ui.print_json(&json!({"status": if fetched { "installed" } else { "unchanged" }, "model": model::NAME, "path": model::folder(&home.models())}));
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
    let opening = Opening {
        all: args.filters.all || args.project.is_some(),
        freshness: Freshness::Thorough,
        searches: false,
        ..Opening::default()
    };
    let (keys, rows): (Vec<u64>, Vec<_>) = query::opened(ui, project, opening, |scope| {
        Ok(chosen(scope, &args, &filter)?
            .iter()
            .map(|session| (session.key, reports::sessions::row(scope, None, Some(session))))
            .unzip())
    })?;
    if !ui.json {
        ui.list("sessions", &rows, 20, "No transcript matches; there is nothing to forget.", sessions::print_row);
    }
    let question = format!("Delete {} from the archive for good?", count(rows.len(), "session"));
    let status =
        if rows.is_empty() { Status::Unchanged } else { confirm::go_ahead(ui, args.consent, &question, false)? };
    if status == Status::Saved {
        forget::sessions(project, &keys)?;
    }
    if ui.json {
        ui.print_json(&json!({"status": if status == Status::Saved { json!("forgotten") } else { json!(status) }, "sessions": rows}));
    } else if status == Status::Saved {
        ui.line(&format!(
            "Forgot {}. The agents' own files and the brain are untouched.",
            count(rows.len(), "session")
        ));
    }
    if status == Status::Preview { args.consent.after_preview() } else { Ok(()) }
}

fn chosen(scope: &Scope, args: &args::Forget, filter: &Filter) -> Result<Vec<catalog::Session>> {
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
