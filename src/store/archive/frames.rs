//! The frames of an archive file: a length, a flag, and a zstd-compressed [`batch`] of events with its checksum.

use std::cell::RefCell;
use std::io::{self, Read};
use std::ops::Range;

use super::batch;
use crate::privacy::Redacted;
use crate::transcript::Event;

/// The length and the flag.
const HEAD: usize = 5;
const ZSTD_MAGIC: [u8; 4] = [0x28, 0xb5, 0x2f, 0xfd];
/// A frame that unpacks to more is taken for damaged.
const LARGEST_BATCH: u64 = 1 << 30;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// Its events follow those before.
    Adds = 0,
    /// Its events replace earlier ones with the same keys.
    Revises = 1,
}

/// Why a frame yields no events.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Unreadable {
    Damaged,
    /// Its checksum is right, but its content is not what this version writes.
    Newer,
}

pub(super) struct Frame {
    pub packed: Range<usize>,
    /// `None` for a flag that this version does not know.
    pub role: Option<Role>,
}

/// What a walk over a file's frames found.
#[derive(Default)]
pub(super) struct Layout {
    pub frames: Vec<Frame>,
    /// Some bytes before the last frame are no sound frame.
    pub has_gap: bool,
    /// Some bytes after it are none, as when an append is under way or was killed.
    pub has_torn_end: bool,
}

impl Layout {
    /// The frames of `bytes` from `start`. Usually each one's length leads to the next, and the last to the end.
    pub fn of(bytes: &[u8], start: usize) -> Self {
        let mut layout = Self::default();
        let mut at = start;
        while at < bytes.len() {
            let Some(packed) = zstd_frame_at(bytes, at + HEAD).filter(|packed| states_length(bytes, packed)) else {
                return Self::salvaged(bytes, start);
            };
            at = packed.end;
            layout.frames.push(Frame { role: role_before(bytes, &packed), packed });
        }
        layout
    }

    /// Where the lengths do not add up, the frames are found by zstd's own opening bytes, and count if their
    /// checksums hold. So damage costs only the frames that it touched.
    fn salvaged(bytes: &[u8], start: usize) -> Self {
        let mut layout = Self::default();
        let mut end = start;
        for opening in memchr::memmem::find_iter(bytes, &ZSTD_MAGIC) {
            let candidate = zstd_frame_at(bytes, opening).filter(|_| opening >= end);
            let Some(packed) = candidate.filter(|packed| decompress(&bytes[packed.clone()]).is_some()) else {
                continue;
            };
            let has_head = states_length(bytes, &packed);
            layout.has_gap |= !has_head || opening != end + HEAD;
            end = packed.end;
            let role = if has_head { role_before(bytes, &packed) } else { Some(Role::Adds) };
            layout.frames.push(Frame { role, packed });
        }
        layout.has_torn_end = end < bytes.len();
        layout
    }
}

fn zstd_frame_at(bytes: &[u8], start: usize) -> Option<Range<usize>> {
    let rest = bytes.get(start..).filter(|rest| rest.starts_with(&ZSTD_MAGIC))?;
    Some(start..start + zstd::zstd_safe::find_frame_compressed_size(rest).ok()?)
}

fn states_length(bytes: &[u8], packed: &Range<usize>) -> bool {
    let head = packed.start.checked_sub(HEAD).map(|start| &bytes[start..packed.start - 1]);
    head.is_some_and(|length| length == (packed.len() as u32).to_le_bytes())
}

fn role_before(bytes: &[u8], packed: &Range<usize>) -> Option<Role> {
    [Role::Adds, Role::Revises].into_iter().find(|role| *role as u8 == bytes[packed.start - 1])
}

/// A whole frame.
pub(super) fn frame_of(events: &[Redacted<Event>], role: Role) -> io::Result<Vec<u8>> {
    let packed = pack(events)?;
    Ok([&(packed.len() as u32).to_le_bytes()[..], &[role as u8], &packed].concat())
}

/// The content of a frame.
pub fn pack(events: &[Redacted<Event>]) -> io::Result<Vec<u8>> {
    thread_local!(static PACKER: RefCell<zstd::bulk::Compressor<'static>> = Default::default());
    let plain = batch::encode(events)?;
    PACKER.with_borrow_mut(|packer| packer.include_checksum(true).and_then(|()| packer.compress(&plain)))
}

pub fn unpack(packed: &[u8]) -> Result<Vec<Event>, Unreadable> {
    let plain = decompress(packed).ok_or(Unreadable::Damaged)?;
    batch::decode(&plain).ok_or(Unreadable::Newer)
}

fn decompress(packed: &[u8]) -> Option<Vec<u8>> {
    let mut plain = Vec::new();
    zstd::Decoder::with_buffer(packed).ok()?.take(LARGEST_BATCH).read_to_end(&mut plain).ok()?;
    (!plain.is_empty() && (plain.len() as u64) < LARGEST_BATCH).then_some(plain)
}
