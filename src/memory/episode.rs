//! Episodes: the sessions worth remembering, told in a title and a few sentences.
//!
//! Invariant: an episode is a pure function of entries in the Markdown, so every clone has the same ones.

use std::collections::{HashMap, HashSet};

use chrono::NaiveDate;
use serde::Serialize;

use crate::compare::is_instruction;
use crate::document::{IssueStatus, Mood, Session};
use crate::text::{count, normalize};

/// In minutes: long enough to be real work, to be a struggle, and to be stuck if nothing came of it.
const SUBSTANTIAL: u32 = 15;
const STRUGGLING: u32 = 45;
const STUCK: u32 = 90;
/// Touching this many open issues in one session suggests going round in circles.
const MANY_ISSUES: usize = 3;

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Episode {
    pub sid: String,
    pub date: Option<NaiveDate>,
    pub title: String,
    pub summary: String,
    /// The rules that fired: `artifacts`, `substance`, `struggle`, `declared`.
    pub reasons: Vec<&'static str>,
    pub lessons: Vec<String>,
    pub breakthroughs: Vec<String>,
    pub mood: Option<Mood>,
    /// The mood was guessed from the session, for display only.
    pub mood_inferred: bool,
    pub continued_from: Option<Link>,
}

/// See [`Episode::gist`].
pub struct Gist {
    /// `None` where it would be made from an item or a date.
    pub title: Option<String>,
    pub story: String,
}

/// The latest earlier episode about the same issue or task.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Link {
    pub sid: String,
    pub date: Option<NaiveDate>,
    pub title: String,
}

impl Link {
    pub fn sentence(&self) -> String {
        let day = self.date.map_or_else(|| self.sid.clone(), |date| date.format("%b %d").to_string());
        format!("Continued from {day} session: {}", self.title)
    }
}

/// What the rules look at.
struct Work<'a> {
    session: &'a Session,
    /// The titles of its issues, by their status.
    opened: Vec<&'a str>,
    updated: Vec<&'a str>,
    resolved: Vec<&'a str>,
    /// How many different discoveries and gotchas it has.
    edges: usize,
    mood: Option<&'a Mood>,
}

impl Episode {
    /// The session's episode, if it is significant.
    pub fn of(session: &Session) -> Option<Episode> {
        let work = Work::of(session);
        let mood = work.mood;
        let reasons = work.reasons();
        let inferred = work.inferred_mood().filter(|_| mood.is_none());
        (!reasons.is_empty()).then(|| Episode {
            sid: session.name(),
            date: session.date,
            title: work.title(),
            summary: work.summary(),
            reasons,
            lessons: session.next_steps.iter().map(|step| step.text.clone()).collect(),
            breakthroughs: Vec::from_iter((mood == Some(&Mood::Breakthrough)).then(|| session.summary.clone())),
            mood_inferred: inferred.is_some(),
            mood: mood.cloned().or(inferred),
            continued_from: None,
        })
    }

    /// A significant session for a reader who is given its items anyway, so it neither quotes nor counts them.
    pub fn gist(session: &Session) -> Option<Gist> {
        let work = Work::of(session);
        if work.reasons().is_empty() {
            return None;
        }
        let has_own_title = session.details.title.is_some();
        let has_items = !session.decisions.is_empty() || work.edges > 0;
        let is_named_after_issue = !work.resolved.is_empty() || (!has_items && !work.updated.is_empty());
        let resolved = match work.resolved.get(if has_own_title { 0.. } else { 1.. }) {
            None | Some([]) => String::new(),
            Some(not_in_title) => format!("Resolved {}.", not_in_title.join(", ")),
        };
        let sentences = [session.summary.clone(), resolved, work.focus(), work.length(), work.ending()];
        Some(Gist { title: (has_own_title || is_named_after_issue).then(|| work.title()), story: joined(sentences) })
    }

    /// The episodes of `sessions`, which are newest first, each linked to the one it continues.
    pub fn all<'a>(sessions: &[&'a Session]) -> Vec<(&'a Session, Episode)> {
        // By thread, the index of its latest episode so far.
        let mut latest: HashMap<String, usize> = HashMap::new();
        let mut episodes: Vec<(&Session, Episode)> = Vec::new();
        for &session in sessions.iter().rev() {
            let Some(mut episode) = Episode::of(session) else { continue };
            if let Some(&index) = threads(session).filter_map(|thread| latest.get(&thread)).max() {
                let (_, earlier) = &episodes[index];
                episode.continued_from =
                    Some(Link { sid: earlier.sid.clone(), date: earlier.date, title: earlier.title.clone() });
            }
            latest.extend(threads(session).map(|thread| (thread, episodes.len())));
            episodes.push((session, episode));
        }
        episodes.reverse();
        episodes
    }
}

/// The task and issues that a session belongs to.
fn threads(session: &Session) -> impl Iterator<Item = String> {
    let issues = session.issues.iter().flat_map(|issue| std::iter::once(&issue.title).chain(&issue.id));
    issues
        .map(|name| format!("issue {}", normalize::key(name)))
        .chain(session.details.task.iter().map(|task| format!("task {}", normalize::key(task))))
}

impl<'a> Work<'a> {
    fn of(session: &'a Session) -> Self {
        let issues = |status| {
            session.issues.iter().filter(|issue| issue.status == status).map(|issue| issue.title.as_str()).collect()
        };
        let gotchas = session.gotchas.iter().map(|gotcha| &gotcha.text);
        let edges: HashSet<String> =
            session.discoveries.iter().chain(gotchas).map(|text| normalize::key(text)).collect();
        let mood = session.details.mood.as_ref().filter(|mood| !mood.word().is_empty());
        Work {
            session,
            opened: issues(IssueStatus::Opened),
            updated: issues(IssueStatus::Updated),
            resolved: issues(IssueStatus::Resolved),
            edges: edges.len(),
            mood,
        }
    }

    fn lasted(&self, minutes: u32) -> bool {
        self.session.details.minutes >= Some(minutes)
    }

    fn reasons(&self) -> Vec<&'static str> {
        let artifacts = !self.session.decisions.is_empty() || !self.resolved.is_empty() || self.edges > 0;
        let rules = [
            ("artifacts", artifacts),
            (
                "substance",
                self.lasted(SUBSTANTIAL) && (!self.opened.is_empty() || !self.updated.is_empty() || artifacts),
            ),
            (
                "struggle",
                self.updated.len() >= MANY_ISSUES
                    || self.lasted(STRUGGLING)
                    || matches!(self.mood, Some(Mood::Frustrated | Mood::Stuck | Mood::Breakthrough)),
            ),
            ("declared", self.session.summary.to_lowercase().contains("significant")),
        ];
        rules.into_iter().filter(|(_, fired)| *fired).map(|(name, _)| name).collect()
    }

    fn title(&self) -> String {
        if let Some(title) = &self.session.details.title {
            title.clone()
        } else if let Some(issue) = self.resolved.first() {
            format!("Resolved {issue}")
        } else if let Some(decision) = self.session.decisions.first() {
            decision.text.clone()
        } else if self.edges > 0 {
            format!("Discovered {}", count(self.edges, "sharp edge"))
        } else if let Some(issue) = self.updated.first() {
            let prefix = match self.mood {
                Some(Mood::Frustrated) => "Struggling with",
                Some(Mood::Stuck) => "Stuck on",
                Some(Mood::Breakthrough) => "Breakthrough on",
                Some(Mood::Accomplished) => "Progress on",
                _ => "Working on",
            };
            format!("{prefix} {issue}")
        } else {
            let label = match self.mood {
                Some(Mood::Exploratory) => "Exploration",
                Some(Mood::Tired) => "Late night session",
                _ => "Session",
            };
            self.session.date.map_or(label.into(), |date| format!("{} {label}", date.format("%b %d")))
        }
    }

    /// Its length, its focus, its outcome, its own summary and its mood, as far as each is known.
    fn summary(&self) -> String {
        joined([self.length(), self.focus(), self.outcome(), self.session.summary.clone(), self.ending()])
    }

    fn length(&self) -> String {
        match self.session.details.minutes {
            None => String::new(),
            Some(..20) => "Quick session.".into(),
            Some(minutes @ 20..60) => format!("Worked for about {minutes} minutes."),
            Some(60..120) => "Long session (1+ hour).".into(),
            Some(minutes) => format!("Long session ({}+ hours).", minutes / 60),
        }
    }

    fn focus(&self) -> String {
        match self.updated[..] {
            [] => String::new(),
            [issue] => format!("Focused on {issue}."),
            _ => format!("Worked on {}.", self.updated.join(", ")),
        }
    }

    /// A decision that instructs follows "decided to". Any other gets a sentence of its own, where any wording fits.
    fn outcome(&self) -> String {
        let decisions = self.session.decisions.iter().map(|decision| decision.text.as_str());
        let (instructions, statements): (Vec<&str>, Vec<&str>) = decisions.partition(|text| is_instruction(text));
        let mut outcomes = Vec::new();
        if !self.resolved.is_empty() {
            outcomes.push(format!("resolved {}", self.resolved.join(", ")));
        }
        if !instructions.is_empty() {
            let decided: Vec<String> = instructions.into_iter().map(mid_sentence).collect();
            outcomes.push(format!("decided to {}", decided.join(", ")));
        }
        if self.edges > 0 {
            outcomes.push(format!("discovered {}", count(self.edges, "gotcha")));
        }

        let mut sentences = Vec::new();
        if !outcomes.is_empty() {
            sentences.push(format!("Outcome: {}.", outcomes.join(", ")));
        }
        for statement in statements {
            let full_stop = if statement.ends_with(['.', '!', '?', '。']) { "" } else { "." };
            sentences.push(format!("Decided: {statement}{full_stop}"));
        }
        if sentences.is_empty() && !self.updated.is_empty() {
            return "No resolution yet.".into();
        }
        sentences.join(" ")
    }

    fn ending(&self) -> String {
        let sentence = match self.mood {
            Some(Mood::Frustrated) => "Ended frustrated.",
            Some(Mood::Stuck) => "Still stuck.",
            Some(Mood::Breakthrough) => "Breakthrough moment.",
            Some(Mood::Accomplished) => "Good progress.",
            Some(Mood::Exploratory) => "Exploratory session.",
            Some(Mood::Tired) => "Pushed through tired.",
            _ => "",
        };
        sentence.into()
    }

    fn inferred_mood(&self) -> Option<Mood> {
        match (self.resolved.is_empty(), self.session.decisions.is_empty()) {
            (false, _) => Some(Mood::Accomplished),
            (true, true) if self.updated.len() >= MANY_ISSUES || (!self.updated.is_empty() && self.lasted(STUCK)) => {
                Some(Mood::Stuck)
            }
            (true, true) if self.edges > 0 && self.session.files.is_empty() => Some(Mood::Exploratory),
            _ => None,
        }
    }
}

/// The sentences that are not empty. One that was written without a full stop gets it, unless it is the last.
fn joined(sentences: impl IntoIterator<Item = String>) -> String {
    let mut text = String::new();
    for sentence in sentences.into_iter().filter(|sentence| !sentence.is_empty()) {
        if !text.is_empty() {
            text += if text.ends_with(char::is_alphanumeric) { ". " } else { " " };
        }
        text += &sentence;
    }
    text
}

/// An instruction as it reads after "decided to".
fn mid_sentence(instruction: &str) -> String {
    let instruction = instruction.strip_suffix('.').filter(|rest| !rest.ends_with('.')).unwrap_or(instruction);
    let verb = instruction.split(' ').next().unwrap_or_default();
    verb.to_lowercase() + &instruction[verb.len()..]
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::document::entry;

    #[test]
    fn only_an_instruction_follows_decided_to() {
        for text in [
            "Embed the assets",
            "Use Redis for queues",
            "Store prices as integer cents",
            "Serve login from the main domain",
            "Move auth to same domain",
            "Retry uploads that are cut short",
        ] {
            assert!(is_instruction(text), "{text}");
        }
        for text in [
            "Switched to Redis",
            "Chose Redis over Valkey",
            "Money is stored as cents",
            "Tokens are accepted for an hour",
            "Access tokens from the old issuer are accepted",
            "Cache entries expire after a day",
            "Store credit expires after a year",
            "Search results flicker on Safari",
            "Build artifacts go in dist",
            "Don't log tokens",
            "Using Redis for queues",
            "PostgreSQL over MySQL",
            "`run` takes a path",
            "使用 Redis",
            "",
        ] {
            assert!(!is_instruction(text), "{text}");
        }
    }

    fn session(body: &str) -> Session {
        entry::read("Session 1 — 2025-12-12 [SID: 20251212-1000]", body).session
    }

    fn reasons(body: &str) -> Vec<&'static str> {
        Episode::of(&session(body)).map(|episode| episode.reasons).unwrap_or_default()
    }

    #[test]
    fn the_four_rules_decide_what_is_an_episode() {
        assert!(reasons("Summary: A question\nDetails: duration: 10 min").is_empty());
        assert_eq!(reasons("Summary: a\nIssues: Crash — opened\nDetails: duration: 20 min"), ["substance"]);
        assert_eq!(reasons("Summary: a\nDetails: duration: 50 min"), ["struggle"]);
        assert_eq!(reasons("Summary: a\nDecisions: Use queues\nDetails: duration: 10 min"), ["artifacts"]);
        assert_eq!(reasons("Summary: a\nDetails: mood: breakthrough"), ["struggle"]);
        assert_eq!(reasons("Summary: A Significant day"), ["declared"]);
    }

    #[test]
    fn a_full_session_is_told_in_the_prescribed_order() {
        let body = "Summary: Finally figured out ITP was blocking cross-domain cookies.\n\
            Decisions: Move auth to same domain\n\
            Discoveries: ITP\nGotchas: ITP\nIssues:\n- Safari auth issue — updated\n- Safari auth fix — resolved\n\
            Next Steps: Test on iOS\nDetails: mood: breakthrough · duration: 125 min";
        let episode = Episode::of(&session(body)).unwrap();
        assert_eq!(episode.title, "Resolved Safari auth fix");
        assert_eq!(
            episode.summary,
            "Long session (2+ hours). Focused on Safari auth issue. Outcome: resolved Safari auth fix, \
             decided to move auth to same domain, discovered 1 gotcha. \
             Finally figured out ITP was blocking cross-domain cookies. Breakthrough moment."
        );
        assert_eq!(episode.lessons, ["Test on iOS"]);
        assert_eq!(episode.breakthroughs, ["Finally figured out ITP was blocking cross-domain cookies."]);
    }

    #[test]
    fn titles_fall_back_in_order() {
        let title = |body: &str| Episode::of(&session(body)).unwrap().title;
        assert_eq!(title("Decisions: A\nDetails: title: Mine"), "Mine");
        assert_eq!(title("Discoveries:\n- a\n- b"), "Discovered 2 sharp edges");
        assert_eq!(
            title("Issues: OAuth callback — updated\nDetails: mood: breakthrough"),
            "Breakthrough on OAuth callback"
        );
        assert_eq!(title("Details: mood: exploratory · duration: 50 min"), "Dec 12 Exploration");
    }

    #[test]
    fn names_keep_their_capitals_and_no_duration_is_claimed() {
        let episode = Episode::of(&session(
            "Summary: Done.\nDecisions:\n- Use `HashMap` for JWT claims.\n- Redis caching\n- OAuth only",
        ))
        .unwrap();
        assert_eq!(
            episode.summary,
            "Outcome: decided to use `HashMap` for JWT claims. Decided: Redis caching. Decided: OAuth only. Done."
        );
    }

    #[test]
    fn episodes_of_one_issue_are_linked_and_a_guessed_mood_is_marked() {
        let first = session("Issues: Crash — updated\nDecisions: A");
        let other = session("Decisions: B");
        let last = session("Issues: crash — resolved");
        let episodes: Vec<_> = Episode::all(&[&last, &other, &first]).into_iter().map(|(_, episode)| episode).collect();
        assert_eq!(episodes[0].continued_from.as_ref().unwrap().sentence(), "Continued from Dec 12 session: A");
        assert_eq!(episodes[1].continued_from, None);
        assert!(episodes[0].mood_inferred && !episodes[0].summary.contains("Good progress"));
    }
}
