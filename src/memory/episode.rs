//! Episodes: the sessions worth remembering, told in a title and a few sentences.
//!
//! Invariant: an episode is a pure function of entries in the Markdown, so every clone has the same ones.

use std::collections::{HashMap, HashSet};

use chrono::NaiveDate;
use serde::Serialize;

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
        let issues = |status| {
            session.issues.iter().filter(|issue| issue.status == status).map(|issue| issue.title.as_str()).collect()
        };
        let gotchas = session.gotchas.iter().map(|gotcha| &gotcha.text);
        let edges: HashSet<String> =
            session.discoveries.iter().chain(gotchas).map(|text| normalize::key(text)).collect();
        let mood = session.details.mood.as_ref().filter(|mood| !mood.word().is_empty());
        let work = Work {
            session,
            opened: issues(IssueStatus::Opened),
            updated: issues(IssueStatus::Updated),
            resolved: issues(IssueStatus::Resolved),
            edges: edges.len(),
            mood,
        };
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

impl Work<'_> {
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
        let sentences = [self.length(), self.focus(), self.outcome(), self.session.summary.clone(), self.ending()];
        let known: Vec<String> = sentences.into_iter().filter(|sentence| !sentence.is_empty()).collect();
        known.join(" ")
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

    fn outcome(&self) -> String {
        let mut outcomes = Vec::new();
        if !self.resolved.is_empty() {
            outcomes.push(format!("resolved {}", self.resolved.join(", ")));
        }
        let decided: Vec<String> = self.session.decisions.iter().map(|decision| mid_sentence(&decision.text)).collect();
        if let Some(first) = decided.first() {
            outcomes.push(format!("decided{} {}", if is_statement(first) { ":" } else { " to" }, decided.join(", ")));
        }
        if self.edges > 0 {
            outcomes.push(format!("discovered {}", count(self.edges, "gotcha")));
        }
        if !outcomes.is_empty() {
            format!("Outcome: {}.", outcomes.join(", "))
        } else if !self.updated.is_empty() {
            "No resolution yet.".into()
        } else {
            String::new()
        }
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

/// Whether a decision reports or states, as "switched to Redis" and "money is stored as cents" do.
/// Others instruct, and can follow "decided to".
fn is_statement(decision: &str) -> bool {
    let words: Vec<&str> = decision.split_whitespace().take(3).collect();
    let opens_one = |word: &&str| {
        ["the", "a", "an", "we", "all", "no", "chose"].contains(word)
            || (word.ends_with("ed") && !word.ends_with("eed") && word.len() > 5)
    };
    words.first().is_some_and(opens_one) || words.iter().any(|word| ["is", "are"].contains(word))
}

/// A decision as it reads after "decided to": its first word in lower case, unless that is a name or code.
fn mid_sentence(decision: &str) -> String {
    let decision = decision.strip_suffix('.').filter(|rest| !rest.ends_with('.')).unwrap_or(decision);
    let mut words = decision.split_whitespace();
    let first = words.next().unwrap_or_default();
    let plain = first.chars().skip(1).all(|letter| letter.is_lowercase() || "-'’".contains(letter));
    let is_subject =
        words.next().is_some_and(|next| ["is", "are", "as", "over", "for", "replaces", "instead"].contains(&next))
            && !["Go", "Opt", "Wait"].contains(&first);
    if plain && !is_subject && !crate::compare::names_a_tool(first) {
        first.to_lowercase() + &decision[first.len()..]
    } else {
        decision.to_owned()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::document::entry;

    #[test]
    fn only_an_instruction_follows_decided_to() {
        let decisions = ["switched to Redis", "money is stored as cents", "embed the assets", "speed up the build"];
        assert_eq!(decisions.map(is_statement), [true, true, false, false]);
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
            "Outcome: decided to use `HashMap` for JWT claims, Redis caching, OAuth only. Done."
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
