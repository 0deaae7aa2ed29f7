//! What would be flagged if a project had left its notes as they were while its code moved on.

use std::path::Path;
use std::time::Instant;

use brain::document::source::{self, Remark};
use brain::evidence::{self, Claim, Lapse, Patience};
use serde_json::json;

use crate::Scratch;

pub fn run(repository: &Path, notes: &str, old: &str, later: &str) {
    let scratch = Scratch::new();
    let source = std::path::absolute(repository).unwrap();
    scratch.git(&["clone", "--quiet", "--shared", "--no-checkout", source.to_str().unwrap(), "."]);
    commit_later_code_on_old_notes(&scratch, notes, old, later);

    let text = scratch.git(&["show", &format!("{old}:{notes}")]);
    let items = source::remarks(notes.rsplit('/').next().unwrap_or(notes), &text);
    let claim = |item: &Remark| Claim { text: item.text.clone(), file: notes.to_owned(), ..Claim::default() };
    let claims: Vec<Claim> = items.iter().map(claim).collect();
    let started = Instant::now();
    let verdicts = evidence::examine(&scratch.project(), &claims, Patience::Wait).unwrap();
    let elapsed = started.elapsed();
    for (item, verdict) in items.iter().zip(&verdicts) {
        let outdated: Vec<String> = verdict.lapses.iter().map(Lapse::reason).collect();
        let holding: Vec<&str> = verdict.holding.iter().map(|named| named.name.as_str()).collect();
        let line = brain::text::line_of(&text, item.span.start);
        println!("{}", json!({ "line": line, "text": item.text, "outdated": outdated, "holding": holding }));
    }
    let flagged = verdicts.iter().filter(|verdict| !verdict.lapses.is_empty()).count();
    eprintln!("{flagged} of {} items flagged, in {elapsed:.0?}", items.len());
}

/// Checks out one commit on top of `old` that has all the files of `later`, but for the notes. So each item keeps
/// the history that it really had.
fn commit_later_code_on_old_notes(scratch: &Scratch, notes: &str, old: &str, later: &str) {
    let blob = scratch.git(&["rev-parse", &format!("{old}:{notes}")]);
    scratch.git(&["read-tree", later]);
    scratch.git(&["update-index", "--add", "--replace", "--cacheinfo", &format!("100644,{blob},{notes}")]);
    let tree = scratch.git(&["write-tree", "--missing-ok"]);
    let commit = scratch.git(&["commit-tree", "-p", old, "-m", "The later code", &tree]);
    scratch.git(&["update-ref", "--no-deref", "HEAD", &commit]);
    // A mirror may lack its largest files, which are no code.
    scratch.try_git(&["checkout-index", "--all", "--force", "--index"], b"");
}
