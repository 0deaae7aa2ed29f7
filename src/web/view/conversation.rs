//! A stretch of a conversation: its messages, its calls and errors, and the links to the stretches beside it.

use chrono::NaiveDate;
use maud::{Markup, html};

use super::markdown;
use super::marks::Marks;
use super::parts::{DAY, when};
use crate::error::Result;
use crate::reports::sessions::{self, Role, Turn};
use crate::store::catalog::IndexedSession;
use crate::text::{count, excerpt, time};
use crate::web::address::Link;
use crate::web::visit::Visit;

/// How many are shown at a time, so that a long conversation still opens at once.
const MESSAGES: u32 = 200;
/// A page that follows a session grows to this many, and then links to the rest.
const MOST_FOLLOWED: u32 = 2000;
/// A call or an error that is longer than this, in characters, or has several lines, folds.
const LONGEST_UNFOLDED: usize = 160;
/// An error with more lines starts folded. Commands always do, as they are seldom what a reader came for.
const LINES_OF_OPEN_ERROR: usize = 8;

/// The parameters that choose the stretch: its first message, one that it has, a day that it has, and whether it grows.
const FROM: &str = "from";
pub const AT: &str = "at";
pub const ON_DAY: &str = "day";
const GROWS: &str = "grows";

pub struct Conversation<'a> {
    visit: &'a Visit<'a>,
    transcript: &'a IndexedSession,
    /// The number of its first message.
    from: u32,
    turns: Vec<Turn>,
    /// The number of the first message after it.
    next: Option<u32>,
    pub opens_at_end: bool,
}

/// Where a conversation opens if the address names no place in it.
#[derive(PartialEq)]
pub enum Opening {
    AtStart,
    AtEnd,
}

pub fn message_anchor(number: u32) -> String {
    format!("m{number}")
}

pub fn day_anchor(day: NaiveDate) -> String {
    format!("d{day}")
}

fn day_of(turn: &Turn) -> Option<NaiveDate> {
    turn.time.map(|time| time::local_day(time.timestamp_millis()))
}

impl<'a> Conversation<'a> {
    pub fn read(visit: &'a Visit, transcript: &'a IndexedSession, usual: Opening) -> Result<Self> {
        let params = visit.params;
        let mut wanted = params.number(AT);
        if let Some(day) = params.get(ON_DAY).and_then(|day| day.parse().ok()) {
            sessions::conversation(visit.scope, transcript.key, |turn| {
                wanted = wanted.or((day_of(&turn) >= Some(day)).then_some(turn.number));
            })?;
        }
        let named = params.number(FROM).or(wanted.map(|number| number.saturating_sub(1) / MESSAGES * MESSAGES + 1));
        let opens_at_end = named.is_none() && usual == Opening::AtEnd;
        let last_stretch = transcript.messages.saturating_sub(MESSAGES) + 1;
        let from = named.unwrap_or(if opens_at_end { last_stretch } else { 1 }).clamp(1, transcript.messages.max(1));
        let until = from + if params.has(GROWS) { MOST_FOLLOWED } else { MESSAGES };

        let mut conversation = Self { visit, transcript, from, turns: Vec::new(), next: None, opens_at_end };
        sessions::conversation(visit.scope, transcript.key, |turn| {
            // Calls may come before the first message.
            if (from..until).contains(&turn.number.max(1)) {
                conversation.turns.push(turn);
            } else if turn.number >= until {
                conversation.next = Some(until);
            }
        })?;
        Ok(conversation)
    }

    fn starting_from(&self, from: u32) -> Link {
        self.visit.here().without(AT).without(ON_DAY).without(GROWS).with(FROM, from)
    }

    /// Where the same stretch is fetched with whatever has been said since. `None` unless it is the last.
    pub fn growing(&self) -> Option<Link> {
        self.next.is_none().then(|| self.starting_from(self.from).with(GROWS, 1))
    }

    pub fn show(&self, marks: &Marks) -> Markup {
        let is_one_run =
            |one: &Turn, next: &Turn| one.role.is_tool() && next.role.is_tool() && day_of(one) == day_of(next);
        let mut blocks = Vec::new();
        let mut last_day = None;
        let mut calls_since_message = 0;
        for run in self.turns.chunk_by(is_one_run) {
            let first = &run[0];
            if let Some(day) = day_of(first).filter(|day| Some(*day) > last_day) {
                blocks.push(html! { h2.divider id=(day_anchor(day)) { span { (when(first.time, DAY)) } } });
                last_day = Some(day);
            }
            if first.role.is_tool() {
                blocks.push(html! { ul.calls id={ "r" (first.number) "-" (calls_since_message) } {
                    @for (position, turn) in (calls_since_message + 1..).zip(run) { (self.call(turn, position, marks)) }
                } });
                calls_since_message += run.len();
            } else {
                blocks.push(self.message(first, marks));
                calls_since_message = 0;
            }
        }
        html! { div #conversation {
            (self.paging("Earlier and later messages"))
            @for block in blocks { (block) }
            @if self.next.is_some() { (self.paging("Later and earlier messages")) }
        } }
    }

    fn paging(&self, label: &str) -> Markup {
        let total = self.transcript.messages;
        let last = self.next.map_or(total, |next| next - 1);
        html! { @if self.from > 1 || self.next.is_some() {
            nav.paging aria-label=(label) {
                @if self.from > 1 {
                    a href=(self.starting_from(1)) { "First" }
                    a href=(self.starting_from(self.from.saturating_sub(MESSAGES).max(1))) { "← Earlier messages" }
                }
                span { (self.from) " to " (last) " of " (count(total as usize, "message")) }
                @if let Some(next) = self.next {
                    a href=(self.starting_from(next)) { "Later messages →" }
                    a href=(self.starting_from(next.max(total.saturating_sub(MESSAGES) + 1))) { "Last" }
                }
            }
        } }
    }

    fn link_to(&self, turn: &Turn, anchor: &str) -> Link {
        self.visit.link_about("session", self.transcript).with(AT, turn.number).at(anchor)
    }

    fn message(&self, turn: &Turn, marks: &Marks) -> Markup {
        let anchor = message_anchor(turn.number);
        html! { article id=(anchor) class={ "turn " (turn.role.name()) } {
            p.facts {
                strong { (turn.role.name()) }
                span { (when(turn.time, "%H:%M")) }
                a.anchor href=(self.link_to(turn, &anchor)) aria-label={ "Link to message " (turn.number) } { "#" (turn.number) }
            }
            div.prose {
                @if turn.role == Role::User { (markdown::prompt(&turn.text, marks)) } @else { (markdown::reply(&turn.text, marks)) }
            }
        } }
    }

    /// `position` counts from the message before it.
    fn call(&self, turn: &Turn, position: usize, marks: &Marks) -> Markup {
        let anchor = format!("c{}-{position}", turn.number);
        let is_error = turn.role == Role::Error;
        let (name, text) = if is_error { ("Error", turn.text.as_str()) } else { turn.text.split_at(turn.name_length) };
        let text = text.strip_prefix(' ').filter(|_| !is_error).unwrap_or(text).trim_end();
        let lines = text.lines().count();
        let is_open = (is_error && lines <= LINES_OF_OPEN_ERROR) || marks.are_in(text);
        html! { li id=(anchor) class=(turn.role.name()) {
            @if lines > 1 || text.chars().count() > LONGEST_UNFOLDED {
                details open[is_open] {
                    summary {
                        b { (name) }
                        span.gist { (excerpt(text, LONGEST_UNFOLDED)) }
                        @if lines > 1 { small { (count(lines, "line")) } }
                    }
                    pre { (marks.text(text)) }
                }
            } @else {
                div { b { (name) } " " span.typed { (marks.text(text)) } }
            }
            a.anchor href=(self.link_to(turn, &anchor)) aria-label={ "Link to call " (position) " after message " (turn.number) } { "#" }
        } }
    }
}
