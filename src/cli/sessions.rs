//! `brain sessions`, `episodes`, `show`, `decisions` and `learnings`.

use serde_json::json;

use super::args::{self, Filters, Listing};
use super::query::{self, short_id};
use super::ui::{BOLD, CYAN, DIM, GREEN, RED, Ui, YELLOW};
use crate::document::change::Change;
use crate::document::{Session, entry};
use crate::error::Result;
use crate::memory::episode::Episode;
use crate::memory::json::session_json;
use crate::project::Project;
use crate::reports::knowledge::{Known, KnownKind};
use crate::reports::sessions::{Role, Row, SavedEntry, Shown, Summary, Turn};
use crate::reports::{knowledge, sessions};
use crate::search::scope::Scope;
use crate::text::{count, escape, excerpt};
use crate::transcript::errors::error_line;
use crate::transcript::extract::Finding;
use crate::transcript::spending::in_words;

/// Of each part of a summary.
const MOST_SUMMARY_LINES: usize = 8;

pub fn sessions(ui: &mut Ui, project: &Project, args: Listing) -> Result<()> {
    let limit = args.limit(ui.json);
    let rows = query::filtered(ui, project, &args.filters, |scope, filter| {
        scope.unless_hidden(sessions::sessions(scope, filter, limit.saturating_add(1))?)
    })?;
    ui.list("sessions", &rows, limit, "No sessions match. --all lists every project's.", print_row);
    Ok(())
}

pub fn print_row(ui: &mut Ui, row: &Row) {
    let when = row
        .ended
        .map_or(String::new(), |ended| ended.with_timezone(&chrono::Local).format("%Y-%m-%d %H:%M").to_string());
    ui.styled(CYAN, &format!("{:<18}", short_id(&row.id)));
    let figures =
        if row.has_transcript { format!("{:>4} msgs {:>8}", row.messages, row.cost_in_words()) } else { String::new() };
    ui.styled(DIM, &format!(" {when:<16} {:<6} {figures:<18} ", row.agent.as_deref().unwrap_or_default()));
    if row.saved {
        ui.styled(GREEN, "saved ");
    }
    if let Some(author) = &row.author {
        ui.styled(YELLOW, &format!("{author} "));
    }
    ui.line(&excerpt(&row.title, 70));
}

pub fn episodes(ui: &mut Ui, project: &Project, args: Listing) -> Result<()> {
    let limit = args.limit(ui.json);
    let rows = query::filtered(ui, project, &args.filters, |scope, filter| {
        scope.unless_hidden(sessions::episodes(scope, filter, limit.saturating_add(1))?)
    })?;
    let when_empty = "No episodes. A saved session becomes one when it decides, discovers or struggles.";
    ui.list("episodes", &rows, limit, when_empty, |ui, row| {
        print_episode(ui, &row.episode, row.transcript.is_some().then(|| in_words(row.cost_usd, &row.cost_gaps)));
        ui.generated("  ", row.narrative.as_deref());
        ui.line("");
    });
    Ok(())
}

fn print_episode(ui: &mut Ui, episode: &Episode, cost: Option<String>) {
    ui.styled_line(BOLD, &excerpt(&episode.title, 200));
    let mood = episode
        .mood
        .as_ref()
        .map(|mood| format!("{}{}", mood.word(), if episode.mood_inferred { " (inferred)" } else { "" }));
    let facts = [Some(episode.sid.clone()), Some(episode.reasons.join(", ")), mood, cost];
    ui.styled_line(DIM, &format!("  {}", facts.into_iter().flatten().collect::<Vec<_>>().join(" · ")));
    let mut lines = vec![episode.summary.clone()];
    lines.extend(episode.lessons.iter().map(|lesson| format!("Lesson: {lesson}")));
    lines.extend(episode.continued_from.iter().map(|link| link.sentence()));
    for line in lines {
        ui.line(&format!("  {}", line.replace('\n', "\n  ")));
    }
}

pub fn knowledge(ui: &mut Ui, project: &Project, finding: Finding, args: args::Knowledge) -> Result<()> {
    let items = query::filtered(ui, project, &args.listing.filters, |scope, filter| {
        scope.unless_hidden(knowledge::knowledge(scope, finding, filter, !args.confirmed)?)
    })?;
    let name = if finding == Finding::Decision { "decisions" } else { "learnings" };
    ui.list(name, &items, args.listing.limit(ui.json), &format!("No {name} match."), print_known);
    Ok(())
}

pub fn print_known(ui: &mut Ui, item: &Known) {
    ui.styled(DIM, &format!("{:<10} ", item.date.map(|date| date.to_string()).unwrap_or_default()));
    if item.unsaved {
        ui.styled(YELLOW, &format!("{} ", crate::memory::unsaved::LABEL));
    } else if !item.confirmed
        && let Some(session) = &item.session
    {
        ui.styled(YELLOW, "unconfirmed ");
        ui.print(&format!("\"{}\"", excerpt(&item.text, 400)));
        ui.styled_line(DIM, &format!(" {}:{}", short_id(session), item.message.unwrap_or(1)));
        return ui.generated("           ", item.generated.as_deref());
    }
    if item.kind != KnownKind::DECISION {
        ui.styled(CYAN, &format!("{:<10}", item.kind.noun()));
    }
    ui.doubt_tag(&item.doubt);
    ui.print(&excerpt(&item.text, 400));
    ui.styled_line(DIM, &item.rationale.as_ref().map(|why| format!(" — {}", excerpt(why, 300))).unwrap_or_default());
    ui.doubt_causes("           ", &item.doubt);
}

/// What `show` prints.
struct Page {
    shown: Shown,
    summary: Option<Summary>,
    turns: Vec<Turn>,
}

pub fn show(ui: &mut Ui, project: &Project, args: args::Show) -> Result<()> {
    let Target { id, message } = Target::parse(&args.id);
    let focus = args.message.or(message);
    let is_wanted = |turn: &Turn| focus.is_none_or(|focus| turn.number.abs_diff(focus) <= args.context);
    let Page { shown, summary, turns } =
        query::filtered(ui, project, &Filters::default(), |scope, _| read_page(scope, id, is_wanted))?;
    if ui.json {
        let mut json = json!(shown.row);
        json["entry"] = json!(shown.entry.as_ref().map(|entry| session_json(&entry.session)));
        json["episode"] = json!(shown.episode);
        json["summary"] = json!(summary);
        json["resume"] = json!(shown.resume);
        json["conversation"] = json!(turns);
        ui.print_json(&json);
        return Ok(());
    }
    print_heading(ui, &shown.row);
    if focus.is_none() {
        print_entry(ui, &shown);
        if let Some(summary) = &summary {
            print_summary(ui, summary);
        }
    }
    for turn in &turns {
        print_turn(ui, turn, focus);
    }
    if let Some(command) = &shown.resume {
        ui.styled_line(DIM, &format!("\nResume it with: {command}"));
    }
    Ok(())
}

/// What `show` was asked to open.
struct Target<'a> {
    id: &'a str,
    message: Option<u32>,
}

impl<'a> Target<'a> {
    /// Reads `ID` or `ID:N`.
    fn parse(typed: &'a str) -> Self {
        if let Some((id, number)) = typed.rsplit_once(':')
            && let Ok(number) = number.parse()
        {
            return Self { id, message: Some(number) };
        }
        Self { id: typed, message: None }
    }
}

fn read_page(scope: &Scope, id: &str, is_wanted: impl Fn(&Turn) -> bool) -> Result<Page> {
    let shown = sessions::find(scope, id)?;
    let mut turns = Vec::new();
    let mut summary = None;
    if let Some(transcript) = &shown.transcript {
        sessions::conversation(scope, transcript.key, |turn| {
            if is_wanted(&turn) {
                turns.push(turn);
            }
        })?;
        if transcript.messages >= scope.settings.summarize_after {
            summary = Some(sessions::summary(scope, transcript.key)?);
        }
    }
    Ok(Page { shown, summary, turns })
}

fn print_heading(ui: &mut Ui, row: &Row) {
    ui.styled_line(BOLD, &excerpt(&row.title, 200));
    let figures =
        row.has_transcript.then(|| format!("{} · {}", count(row.messages as usize, "message"), row.cost_in_words()));
    let when = row.started.or(row.ended).map(|time| time.format("%Y-%m-%d %H:%M").to_string());
    let facts = [Some(row.id.clone()), when, row.agent.clone(), row.branch.clone(), row.task.clone(), figures];
    ui.styled_line(DIM, &facts.into_iter().flatten().collect::<Vec<_>>().join(" · "));
}

/// The saved entry as the brain would have it, without its heading, its stamp and the stars around its labels.
fn print_entry(ui: &mut Ui, shown: &Shown) {
    let Some(SavedEntry { session, location }) = &shown.entry else { return };
    let session = Session { stamp: Default::default(), ..session.clone() };
    let markdown = entry::write(&Change { session, ..Change::default() }, entry::Style::Paragraphs);
    ui.styled_line(DIM, &format!("Saved at {location}\n"));
    for line in markdown.lines().skip(2) {
        let stars = if line.starts_with("**") { 2 } else { 0 };
        ui.line(&escape::decode(line).replacen("**", "", stars));
    }
    if let Some(episode) = &shown.episode {
        ui.print("\nEpisode: ");
        print_episode(ui, episode, shown.row.has_transcript.then(|| shown.row.cost_in_words()));
    }
}

fn print_summary(ui: &mut Ui, summary: &Summary) {
    ui.styled_line(BOLD, "\nSummary, quoted from the transcript and unconfirmed");
    let changed = Vec::from_iter((!summary.changed.is_empty()).then(|| excerpt(&summary.changed.join(", "), 400)));
    for (label, lines) in [
        ("Discussed", &summary.discussed),
        ("Decided", &summary.decided),
        ("Changed", &changed),
        ("Open", &summary.open),
    ] {
        for line in lines.iter().take(MOST_SUMMARY_LINES) {
            ui.line(&format!("  {label}: {line}"));
        }
    }
    ui.generated("  ", summary.generated.as_deref());
}

fn print_turn(ui: &mut Ui, turn: &Turn, focus: Option<u32>) {
    match turn.role {
        Role::Tool => ui.styled_line(DIM, &format!("  → {}", excerpt(&turn.text, 160))),
        Role::Error => ui.styled_line(RED, &format!("  ✗ {}", error_line(&turn.text))),
        role => {
            let colour = if role == Role::User { GREEN } else { CYAN };
            ui.styled(colour.bold(), &format!("\n[{}] {}", turn.number, role.name()));
            ui.styled(DIM, &turn.time.map(|time| time.format(" %H:%M").to_string()).unwrap_or_default());
            ui.styled_line(YELLOW, if focus == Some(turn.number) { " ◀" } else { "" });
            for line in turn.text.lines() {
                ui.line(&format!("  {line}"));
            }
        }
    }
}
