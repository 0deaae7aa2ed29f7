//! Whose context a hook speaks into, and whether that still holds what it was told.
//!
//! Most agents say so. Gemini CLI names no subagent and reports no compression, so both are worked out here.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;

use super::Input;
use crate::agents::dialect::HookEvent;
use crate::store::live::{Live, Noted};

/// A summary is written right after the moment that was noted, so no more of a transcript is read than this.
const MOST_BYTES_READ: u64 = 4 << 20;

/// Turns `live` to the context that listens, and returns whether that is a subagent's.
pub(super) fn find_listener(live: &mut Live, event: HookEvent, input: &Input) -> bool {
    if !input.subagent().is_empty() {
        live.speak_to_subagent(input.subagent());
        return true;
    }
    let delegated = live.count(Noted::Delegated);
    match event {
        HookEvent::Subagent if input.is_delegation() => live.count_up_to(Noted::Delegated, usize::MAX),
        HookEvent::Tool if input.is_delegation() => live.count_up_to(Noted::Returned, delegated),
        // A subagent that was interrupted never returns.
        HookEvent::Start | HookEvent::Prompt | HookEvent::Stop => {
            for _ in live.count(Noted::Returned)..delegated {
                live.count_up_to(Noted::Returned, delegated);
            }
        }
        _ => {}
    }
    let delegated = live.count(Noted::Delegated);
    let is_delegating = delegated > live.count(Noted::Returned);
    if is_delegating {
        live.speak_to_subagent(&delegated.to_string());
        live.mark(Noted::OwedBriefing, "");
    }
    is_delegating
}

/// If the transcript has gained a summary since the agent last said that it might compress, a briefing is owed.
pub(super) fn notice_compression(live: &mut Live, input: &Input) {
    if let Some(added) = live.transcript_length().and_then(|length| read_from(input.transcript(), length)) {
        let summary = input.dialect().compression.as_ref().and_then(|compression| (compression.summary_in)(&added));
        if summary.is_some_and(|summary| live.mark(Noted::Summarised, summary)) {
            live.forget_what_was_told();
            live.mark(Noted::OwedBriefing, "");
        }
    }
    if input.only_may_compress()
        && let Ok(transcript) = input.transcript().metadata()
    {
        live.note_transcript_length(transcript.len());
    }
}

fn read_from(path: &Path, offset: u64) -> Option<String> {
    // Opening a pipe would wait.
    let mut file = path.is_file().then(|| File::open(path))?.ok()?;
    file.seek(SeekFrom::Start(offset)).ok()?;
    let mut bytes = Vec::new();
    file.take(MOST_BYTES_READ).read_to_end(&mut bytes).ok()?;
    Some(String::from_utf8_lossy(&bytes).into_owned())
}
