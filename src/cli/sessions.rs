//! `brain sessions`, `episodes`, `show`, `decisions` and `learnings`.

use serde_json::json;

use super::args::{self, Filters, Listing};
use super::query::{self, short_id};
use super::ui::{BOLD, CYAN, DIM, GREEN, RED, Ui, YELLOW};
use crate::document::change::Change;
use crate::document::entry;
use crate::error::Result;
use crate::memory::episode::Episode;
use crate::memory::load;
use crate::project::Project;
use crate::reports::knowledge::Known;
use crate::reports::sessions::{Row, Summary, Turn};
use crate::reports::{knowledge, sessions};
use crate::text::{count, dollars, excerpt};
use crate::transcript::extract::{self, Finding};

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
    let figures = if row.has_transcript {
        format!("{:>4} msgs {:>8}", row.messages, dollars(row.cost_usd))
    } else {
        String::new()
    };
    ui.styled(DIM, &format!(" {when:<16} {:<6} {figures:<18} ", row.agent.as_deref().unwrap_or_default()));
    if row.saved {
        ui.styled(GREEN, "saved ");
    }
    row.author.iter().for_each(|author| ui.styled(YELLOW, &format!("{author} ")));
    ui.line(&excerpt(&row.title, 70));
}

pub fn episodes(ui: &mut Ui, project: &Project, args: Listing) -> Result<()> {
    let limit = args.limit(ui.json);
    let rows = query::filtered(ui, project, &args.filters, |scope, filter| {
        scope.unless_hidden(sessions::episodes(scope, filter, limit.saturating_add(1))?)
    })?;
    ui.list(
        "episodes",
        &rows,
        limit,
        "No episodes. A saved session becomes one when it decides, discovers or struggles.",
        |ui, row| {
            print_episode(ui, &row.episode, row.cost_usd);
            ui.generated("  ", row.narrative.as_deref());
            ui.line("");
        },
    );
    Ok(())
}

fn print_episode(ui: &mut Ui, episode: &Episode, cost: Option<f64>) {
    ui.styled_line(BOLD, &excerpt(&episode.title, 200));
    let mood =
        episode.mood.as_ref().map(|mood| format!("{mood}{}", if episode.mood_inferred { " (inferred)" } else { "" }));
    let facts = [Some(episode.sid.clone()), Some(episode.reasons.join(", ")), mood, cost.map(|usd| dollars(Some(usd)))];
    ui.styled_line(DIM, &format!("  {}", facts.into_iter().flatten().collect::<Vec<_>>().join(" · ")));
    let lessons = episode.lessons.iter().map(|lesson| format!("Lesson: {lesson}"));
    for line in [episode.summary.clone()]
        .into_iter()
        .chain(lessons)
        .chain(episode.continued_from.iter().map(|link| link.sentence()))
    {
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
    if let (false, Some(session)) = (item.confirmed, &item.session) {
        ui.styled(YELLOW, "unconfirmed ");
        ui.print(&format!("\"{}\"", excerpt(&item.text, 400)));
        ui.styled_line(DIM, &format!(" {}:{}", short_id(session), item.message.unwrap_or(1)));
        return ui.generated("           ", item.generated.as_deref());
    }
    if item.kind != "decision" {
        ui.styled(CYAN, &format!("{:<10}", item.kind));
    }
    ui.print(&excerpt(&item.text, 400));
    ui.styled_line(DIM, &item.rationale.as_ref().map(|why| format!(" — {}", excerpt(why, 300))).unwrap_or_default());
}

pub fn show(ui: &mut Ui, project: &Project, args: args::Show) -> Result<()> {
    let jump = args.id.rsplit_once(':').and_then(|(id, number)| Some((id, number.parse::<u32>().ok()?)));
    let (id, focus) = (jump.map_or(args.id.as_str(), |(id, _)| id), args.message.or(jump.map(|(_, number)| number)));
    let (shown, summary, turns) = query::filtered(ui, project, &Filters::default(), |scope, _| {
        let (shown, mut turns, mut summary) = (sessions::find(scope, id)?, Vec::new(), None);
        if let Some(transcript) = &shown.transcript {
            sessions::conversation(scope, transcript.key, |turn| {
                turns.extend(focus.is_none_or(|focus| turn.number.abs_diff(focus) <= args.context).then_some(turn))
            })?;
            summary = (transcript.messages >= scope.settings.summarize_after)
                .then(|| sessions::summary(scope, transcript.key))
                .transpose()?;
        }
        Ok((shown, summary, turns))
    })?;
    let row = &shown.row;
    if ui.json {
        let mut json = json!(row);
        let entry = shown.entry.as_ref().map(|(session, _)| load::session_json(session));
        [json["entry"], json["episode"], json["summary"], json["resume"], json["conversation"]] =
            [json!(entry), json!(shown.episode), json!(summary), json!(shown.resume), json!(turns)];
        ui.print_json(&json);
        return Ok(());
    }
    ui.styled_line(BOLD, &excerpt(&row.title, 200));
    let figures =
        row.has_transcript.then(|| format!("{} · {}", count(row.messages as usize, "message"), dollars(row.cost_usd)));
    let when = row.started.or(row.ended).map(|time| time.format("%Y-%m-%d %H:%M").to_string());
    let facts = [Some(row.id.clone()), when, row.agent.clone(), row.branch.clone(), row.task.clone(), figures];
    ui.styled_line(DIM, &facts.into_iter().flatten().collect::<Vec<_>>().join(" · "));
    if let Some((session, place)) = shown.entry.filter(|_| focus.is_none()) {
        let text = entry::write(
            &Change { session: crate::document::Session { stamp: Default::default(), ..session }, ..Change::default() },
            entry::Style::Paragraphs,
        );
        ui.styled_line(DIM, &format!("Saved at {place}\n"));
        text.lines().skip(2).for_each(|line| {
            ui.line(&crate::text::escape::decode(line).replacen("**", "", 2 * usize::from(line.starts_with("**"))))
        });
        shown.episode.iter().for_each(|episode| {
            ui.print("\nEpisode: ");
            print_episode(ui, episode, row.cost_usd);
        });
    }
    summary.iter().filter(|_| focus.is_none()).for_each(|summary| print_summary(ui, summary));
    turns.iter().for_each(|turn| print_turn(ui, turn, focus));
    shown.resume.iter().for_each(|command| ui.styled_line(DIM, &format!("\nResume it with: {command}")));
    Ok(())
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
        lines.iter().take(8).for_each(|line| ui.line(&format!("  {label}: {line}")));
    }
    ui.generated("  ", summary.generated.as_deref());
}

fn print_turn(ui: &mut Ui, turn: &Turn, focus: Option<u32>) {
    match turn.role {
        "tool" => ui.styled_line(DIM, &format!("  → {}", excerpt(&turn.text, 160))),
        "error" => ui.styled_line(RED, &format!("  ✗ {}", extract::error_line(&turn.text))),
        role => {
            ui.styled(if role == "user" { GREEN.bold() } else { CYAN.bold() }, &format!("\n[{}] {role}", turn.number));
            ui.styled(DIM, &turn.time.map(|time| time.format(" %H:%M").to_string()).unwrap_or_default());
            ui.styled_line(YELLOW, if focus == Some(turn.number) { " ◀" } else { "" });
            turn.text.lines().for_each(|line| ui.line(&format!("  {line}")));
        }
    }
}
