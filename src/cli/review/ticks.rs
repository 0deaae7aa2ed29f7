//! Unticking what is proposed: the items of one session, or many sessions with their items.

use crate::cli::ticks::{self, Row, Wording};
use crate::cli::ui::Ui;
use crate::document::Listed;
use crate::error::Result;
use crate::plan::Record;
use crate::save::review::{self, PastSession};

/// Whether `record` has anything that can be left out on its own.
pub fn has_items(record: &Record) -> bool {
    !item_rows(record, "").is_empty()
}

/// A row for each thing in `record` that can be left out on its own, in the order of [`keep_ticked`].
fn item_rows(record: &Record, session: &str) -> Vec<Row> {
    let mut rows = Vec::new();
    for item in record.items() {
        let about = (!item.about.is_empty()).then(|| format!("About: {}", item.about.join(", ")));
        rows.push(Row { details: Vec::from_iter(about), ..row(session, item.kind.noun(), item.sentence()) });
    }
    rows.extend(record.discoveries.iter().map(|text| row(session, "found", text.clone())));
    rows.extend(record.still_open.iter().map(|text| row(session, "open", text.clone())));
    rows
}

fn row(session: &str, label: &'static str, text: String) -> Row {
    Row { group: session.to_owned(), label, tag: String::new(), text, details: Vec::new(), is_ticked: true }
}

/// Takes the next of `rows` for each of the [`item_rows`].
fn keep_ticked(record: &mut Record, rows: &mut impl Iterator<Item = Row>) {
    let mut is_ticked = || rows.next().is_some_and(|row| row.is_ticked);
    review::revise(record, |record| {
        for items in [&mut record.decisions, &mut record.patterns, &mut record.gotchas] {
            items.retain(|_| is_ticked());
        }
        for texts in [&mut record.discoveries, &mut record.still_open] {
            texts.retain(|_| is_ticked());
        }
    });
}

pub fn untick_items(ui: &mut Ui, record: &mut Record) -> Result<()> {
    let mut rows = item_rows(record, "");
    ticks::choose(ui, &Wording { title: "Which items should be kept?", group: "session" }, &mut rows)?;
    keep_ticked(record, &mut rows.into_iter());
    Ok(())
}

/// Takes the unticked items out of each proposal, and returns whether each session is to be saved.
pub fn untick_sessions(ui: &mut Ui, inbox: &mut [PastSession]) -> Result<Vec<bool>> {
    let mut rows = Vec::new();
    for unsaved in inbox.iter() {
        rows.push(session_row(unsaved));
        rows.extend(item_rows(&unsaved.record, &unsaved.ids[0]));
    }
    ticks::choose(ui, &Wording { title: "Which sessions and items go into the brain?", group: "session" }, &mut rows)?;
    let mut rows = rows.into_iter();
    let mut sessions = Vec::new();
    for unsaved in inbox {
        let is_ticked = rows.next().is_some_and(|row| row.is_ticked);
        keep_ticked(&mut unsaved.record, &mut rows);
        sessions.push(is_ticked);
    }
    Ok(sessions)
}

fn session_row(unsaved: &PastSession) -> Row {
    let record = &unsaved.record;
    let day = record.ended.map(|ended| ended.date_naive().to_string()).unwrap_or_default();
    let files: Vec<&str> = record.files.iter().flatten().map(|file| file.path.as_str()).collect();
    let mut details = Vec::from_iter(unsaved.is_retold.then(|| "Written by an LLM, as are its items.".to_owned()));
    details.extend((!files.is_empty()).then(|| format!("Files: {}", files.join(", "))));
    details.push("Unticked, the session and its items wait for the next `brain review`.".to_owned());
    Row { details, ..row(&unsaved.ids[0], "SESSION", format!("{day} {}", record.summary)) }
}
