//! The briefing's account of the last session, and of the episodes before it.

use std::cmp::Reverse;
use std::collections::HashSet;

use super::fitting::{Briefing, Line, Rank};
use super::{Material, bullet};
use crate::document::session::PLAIN_RETROSPECTIVE;
use crate::document::{Session, listed};
use crate::memory::Hindsight;
use crate::memory::episode::Episode;
use crate::text::excerpt;
use crate::text::normalize::key;

/// Older sessions are background, so they get few lines and short ones. Lengths are in characters.
const MOST_EPISODES: usize = 3;
const EPISODE_TITLE_LENGTH: usize = 80;
const EPISODE_SUMMARY_LENGTH: usize = 240;
/// Free notes stand in for a missing summary, and may be a whole document.
const NOTES_LENGTH: usize = 600;
/// A session may have changed hundreds of files.
const FILE_LIST_LENGTH: usize = 300;

/// The session nearest to the reader's work, and the episodes of the next ones.
pub fn add(briefing: &mut Briefing, Material { model, doubts, focus, .. }: &Material) {
    let mut sessions: Vec<&Session> = model.sessions.iter().collect();
    sessions.sort_by_key(|session| Reverse(focus.closeness(session)));
    let [nearest, others @ ..] = &sessions[..] else { return };
    let hindsight = Hindsight::of(std::slice::from_ref(model), doubts);
    let caveat = |session| hindsight.caveat(&[session]).map(|caveat| format!(" ({caveat})")).unwrap_or_default();

    let is_newest = std::ptr::eq(*nearest, &model.sessions[0]);
    let branch = nearest.details.branch.as_ref().filter(|_| !is_newest);
    let on_branch = branch.map(|branch| format!(" on {branch}")).unwrap_or_default();
    let date = nearest.date.map(|date| format!(" — {date}")).unwrap_or_default();
    briefing.open(&format!("## Last Session{on_branch}{date}"));
    // The live items, the steps and the state have sections of their own.
    let mut live: HashSet<String> = model.live.iter().map(|item| key(&item.text)).collect();
    live.extend(model.next_steps.iter().map(|step| key(&step.text)));
    live.extend(model.fields.iter().map(|field| key(&field.value)));
    for text in session_lines(&hindsight.sifted(nearest), &live, &caveat(nearest)) {
        briefing.add(Line::new(Rank::LastSession, text));
    }

    briefing.open("## Earlier Episodes");
    let episodes =
        others.iter().filter_map(|&session| Some((session, episode_line(hindsight.sifted(session), &live)?)));
    for (session, line) in episodes.take(MOST_EPISODES) {
        let date = session.date.map(|date| format!("{date}: ")).unwrap_or_default();
        let text = bullet(&format!("{date}{line}{}", caveat(session)));
        briefing.add(Line::new(Rank::Extra, text).counted_as("episode"));
    }
}

/// `None` if the session is no episode, or has nothing to say beyond the items whose keys are in `live`.
fn episode_line(mut session: Session, live: &HashSet<String>) -> Option<String> {
    // A summary that was made from the session's notes repeats them.
    let sentences = session.summary.split_inclusive(". ").filter(|sentence| !live.contains(&key(sentence)));
    session.summary = sentences.collect::<String>().trim_end().to_owned();
    let gist = Episode::gist(&session)?;
    let title = gist.title.filter(|title| !live.contains(&key(title)) && key(title) != key(&session.summary));
    let story = excerpt(&gist.story, EPISODE_SUMMARY_LENGTH);
    // A reviewed session's summary opens with its title.
    let title = title.filter(|title| !key(&story).contains(&key(title)));
    match title.map(|title| excerpt(&title, EPISODE_TITLE_LENGTH)) {
        Some(title) => Some(listed::sentence(&title, &story)),
        None => (!session.summary.is_empty()).then_some(story),
    }
}

fn session_lines(session: &Session, live: &HashSet<String>, caveat: &str) -> Vec<String> {
    let summary = match session.summary.as_str() {
        "" => excerpt(&session.notes, NOTES_LENGTH),
        summary => summary.replace('\n', "\n    "),
    };
    let mut lines = vec![summary + caveat];
    let is_news = |text: &&String| !live.contains(&key(text));
    let decisions = session.decisions.iter().map(|item| &item.text);
    lines.extend(decisions.filter(is_news).map(|text| bullet(&format!("Decided: {text}"))));
    lines.extend(session.discoveries.iter().filter(is_news).map(|text| bullet(&format!("Discovered: {text}"))));
    lines.extend(session.progress.iter().filter(is_news).map(|text| bullet(&format!("Progress: {text}"))));
    lines.extend(session.still_open.iter().filter(is_news).map(|text| bullet(&format!("Still open: {text}"))));
    if !session.files.is_empty() {
        let paths: Vec<&str> = session.files.iter().map(|file| file.path.as_str()).collect();
        lines.push(bullet(&format!("Files: {}", excerpt(&paths.join(", "), FILE_LIST_LENGTH))));
    }
    if !["", PLAIN_RETROSPECTIVE].contains(&session.retrospective.as_str()) {
        lines.push(bullet(&format!("Retrospective: {}", session.retrospective)));
    }
    lines
}
