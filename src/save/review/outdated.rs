//! An old session may speak of code that has gone since. Saved today, such an item would pass for a fresh fact.

use super::PastSession;
use crate::document::Listed;
use crate::error::Result;
use crate::evidence::{self, Claim, Lapse};
use crate::memory::doubts::claim_of;
use crate::progress::OnProgress;
use crate::project::Project;

/// In seconds. A change this soon after a session is taken to be that session's own, which its items knew of.
const OWN_WORK_WITHIN: i64 = 24 * 3600;

/// Turns each item that later work outdated into a discovery that says so. It then stands only in its session's entry.
pub fn demote_outdated(project: &Project, inbox: &mut [PastSession], progress: OnProgress) -> Result<()> {
    let file = project.workspace.relative(&project.workspace.folder.join("brain.md"));
    let items = inbox.iter().flat_map(|unsaved| unsaved.record.items());
    let claims: Vec<Claim> = items.map(|item| claim_of(project, &item.marked(), &file)).collect();
    let mut lapses_of_each = evidence::ever_lost(project, &claims, progress)?.into_iter();
    for PastSession { record, .. } in inbox {
        let own_work_until = record.ended.unwrap_or(project.env.now()).timestamp() + OWN_WORK_WITHIN;
        for items in [&mut record.decisions, &mut record.patterns, &mut record.gotchas] {
            items.retain(|item| {
                let mut lapses = lapses_of_each.next().unwrap_or_default();
                lapses.retain(|lapse| time_of(project, lapse) > own_work_until);
                // What an item replaces would stay live without it.
                if lapses.is_empty() || !item.replaces.is_empty() {
                    return true;
                }
                let reason = Lapse::joined_reasons(&lapses);
                record.discoveries.push(format!("{} (outdated since: {reason})", item.sentence()));
                false
            });
        }
    }
    Ok(())
}

/// In seconds. A change that is not committed is of today.
fn time_of(project: &Project, lapse: &Lapse) -> i64 {
    let committed = lapse.commit.as_ref().and_then(|cause| project.workspace.git()?.commit(cause.id).ok());
    committed.map_or(project.env.now().timestamp(), |commit| commit.time)
}
