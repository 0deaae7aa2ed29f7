//! Reads one archived session for the index. Several threads do this at once, so nothing here touches the catalog.

use std::collections::HashSet;
use std::path::Path;

use super::blocks::{Blocks, PASSAGES_PER_BLOCK};
use super::keywords::Writer;
use crate::agents::StandIns;
use crate::error::{IoContext, Result};
use crate::files;
use crate::identity::Place;
use crate::privacy::Redactor;
use crate::search::passage::Packer;
use crate::store::archive::{Appender, Archived, Header, Role};
use crate::store::catalog::{Catalog, Source};
use crate::store::{Home, archive, filing};
use crate::transcript::Millis;
use crate::transcript::digest::Digest;
use crate::transcript::prices::Prices;
use crate::workspace::settings::Privacy;

/// What the catalog is to hold of one session.
pub(super) struct Derived {
    pub source: Source,
    header: Header,
    /// `None` for a session that is excluded or empty.
    digest: Option<Digest>,
    anchors: Vec<u64>,
}

impl Derived {
    pub fn put_into(self, catalog: &Catalog, key: u64) -> Result<()> {
        for event in self.anchors {
            catalog.put_anchor(event, key)?;
        }
        if let Some(digest) = self.digest {
            catalog.put_session(key, self.header, digest, self.source.is_damaged)?;
        }
        catalog.put_source(key, &self.source)
    }
}

pub(super) struct SessionReader<'a> {
    pub home: &'a Home,
    pub redactor: &'a Redactor,
    pub writer: &'a Writer,
    pub privacy: &'a Privacy,
    /// Sessions that ended before this are deleted.
    pub cutoff: Option<Millis>,
    pub prices: &'a Prices,
    pub timing: KeywordTiming,
}

/// When sessions get their keywords. Those are half the work, so they can wait for a query that searches.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum KeywordTiming {
    Now,
    Deferred,
}

/// Sorts from oldest to newest.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Message {
    time: Millis,
    number: u32,
    key: u64,
}

impl SessionReader<'_> {
    /// Makes a session's digest, and writes its keywords a block at a time on the way. `old` is how it was indexed
    /// before. `None` for a session that is no longer in the archive.
    pub fn derive(&self, key: u64, old: &Source) -> Result<Option<Derived>> {
        let mut blocks = Blocks::new(self.writer, key, old)?;
        let Some(mut archived) = self.open_within_limits(&archive::path(self.home, key))? else {
            blocks.delete_unused()?;
            return Ok(None);
        };
        // An interrupted run left blocks that the catalog does not list, so these keywords cannot be put off.
        let was_left_half_done = old.known && old.stamp.is_none();
        let defers = self.timing == KeywordTiming::Deferred && !was_left_half_done;

        let mut digest = Digest::default();
        let mut packer = Packer::new(&archived.header.id);
        let mut anchors = Vec::new();
        let mut written = Ok(());
        archived.each(|event, message| {
            digest.add(&event, message, self.prices);
            if !defers {
                packer.add(&event, message, |path| digest.place.relative(path));
            }
            if !old.known && filing::is_anchor(&event) {
                anchors.push(event.key);
            }
            if written.is_ok() && packer.done.len() >= PASSAGES_PER_BLOCK {
                written = self.write_block(&mut packer, &digest.place, &mut blocks);
            }
        })?;
        written?;
        packer.finish();
        self.write_block(&mut packer, &digest.place, &mut blocks)?;

        let stamp = archived.stamp.digest;
        let mut source = if defers {
            Source { stamp: Some(stamp), is_deferred: true, ..old.clone() }
        } else {
            blocks.finish(stamp)?
        };
        source.is_damaged = archived.is_damaged();
        let digest = digest.finish();
        let is_empty = digest.messages == 0 && digest.spending.is_empty() && digest.tools.is_empty();
        let is_listed = !is_empty && !self.is_excluded(&digest.place);
        Ok(Some(Derived { source, header: archived.header, digest: is_listed.then_some(digest), anchors }))
    }

    fn write_block(&self, packer: &mut Packer, place: &Place, blocks: &mut Blocks) -> Result<()> {
        let passages = std::mem::take(&mut packer.done);
        blocks.source.scope = place.key();
        if passages.is_empty() || self.is_excluded(place) { Ok(()) } else { blocks.add(&passages) }
    }

    fn is_excluded(&self, place: &Place) -> bool {
        place.is_named_by_any(&self.privacy.exclude_projects)
    }

    /// Opens a session after withdrawing the events that a better source has brought as well.
    fn open_without_stand_ins(&self, path: &Path) -> Result<Option<Archived>> {
        let Some(mut archived) = Archived::open(path)? else { return Ok(None) };
        if !StandIns::are_used_by(&archived.header.agent) {
            return Ok(Some(archived));
        }
        let mut stand_ins = StandIns::default();
        archived.each(|event, _| stand_ins.add(&event))?;
        let withdrawals: Vec<_> = stand_ins.withdrawals().into_iter().map(|event| self.redactor.clean(event)).collect();
        if withdrawals.is_empty() {
            return Ok(Some(archived));
        }
        Appender::open(path, &self.redactor.clean(archived.header))?.append(&withdrawals, Role::Revises)?;
        Archived::open(path)
    }

    /// Opens a session after applying `retention_days` and `max_messages_stored`, which are off by default.
    fn open_within_limits(&self, path: &Path) -> Result<Option<Archived>> {
        let Some(mut archived) = self.open_without_stand_ins(path)? else { return Ok(None) };
        if self.cutoff.is_none() && self.privacy.max_messages_stored.is_none() {
            return Ok(Some(archived));
        }
        let mut ended = 0;
        let mut messages = Vec::new();
        archived.each(|event, number| {
            ended = ended.max(event.time);
            if event.body.is_message() {
                messages.push(Message { time: event.time, number, key: event.key });
            }
        })?;
        if self.cutoff.is_some_and(|cutoff| ended > 0 && ended < cutoff) {
            files::remove_if_present(path).cannot("delete", path)?;
            return Ok(None);
        }
        let surplus = messages.len().saturating_sub(self.privacy.max_messages_stored.unwrap_or(usize::MAX));
        if surplus == 0 {
            return Ok(Some(archived));
        }
        messages.sort_unstable();
        let oldest: HashSet<u64> = messages[..surplus].iter().map(|message| message.key).collect();
        archived.rewrite(self.redactor, |event| !oldest.contains(&event.key))?;
        Archived::open(path)
    }
}
