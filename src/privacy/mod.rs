//! What must not be written, stored or sent, and the one redactor that takes it out.
//!
//! Nobody has to remember to call it. The sidecar and the team database accept only [`Redacted`] values, an
//! endpoint's client redacts what it is given, and a plan to write a brain is made through a [`Screen`].

mod banned;
mod earlier_removals;
mod folders;
mod ids;
mod markdown;
mod redacted;
mod redactor;
mod removal;
mod screen;
pub mod secrets;
mod spans;
mod stand_ins;

pub use banned::{Banned, written_forms};
pub use earlier_removals::texts_redacted_in;
pub use folders::{Disk, Folders, with_folder_as};
pub use ids::{is_uuid, session_key, unnamed_session};
pub use redacted::{Redact, Redacted};
pub use redactor::{Hit, Redactor, Rule};
pub use removal::Removal;
pub use screen::{Screen, Screened, Source};
pub use stand_ins::{has_mark, name_hash, stand_in_for};
