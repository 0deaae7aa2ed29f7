//! What hooks leave behind, since they may not speak of their troubles: the last failure, and a log if asked.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::Home;
use crate::error::{IoContext, Result};
use crate::privacy::{Redact, Redacted, Redactor};
use crate::text::time::Time;

/// A longer log in the sidecar is begun anew, so a variable that was left set cannot fill the disk.
const LONGEST_LOG: u64 = 1 << 20;

#[derive(Debug, Serialize, Deserialize)]
pub struct Failure {
    pub time: Time,
    /// As in `brain hook start`.
    pub command: String,
    pub cause: String,
}

impl Redact for Failure {
    fn redact(&mut self, redactor: &Redactor) {
        let Failure { cause, command: _, time: _ } = self;
        redactor.apply(cause);
    }
}

pub fn failure_path(home: &Home) -> PathBuf {
    home.state().join("hook-failure.json")
}

fn log_path(home: &Home) -> PathBuf {
    home.state().join("hooks.log")
}

pub fn record_failure(home: &Home, failure: &Redacted<Failure>) -> Result<()> {
    home.create(&home.state())?;
    let path = failure_path(home);
    let json = serde_json::to_vec(failure).map_err(io::Error::from).cannot("write", &path)?;
    replace(home, &path, &json).cannot("write", &path)
}

pub fn last_failure(home: &Home) -> Option<Failure> {
    serde_json::from_slice(&fs::read(failure_path(home)).ok()?).ok()
}

/// Hooks hold no lock, so each writes a temporary file of its own. Only the owner can read such a file.
fn replace(home: &Home, path: &Path, bytes: &[u8]) -> io::Result<()> {
    let mut file = tempfile::NamedTempFile::new_in(home.state())?;
    file.write_all(bytes)?;
    file.persist(path)?;
    Ok(())
}

/// The sidecar's own log.
pub fn open_log(home: &Home) -> Result<File> {
    home.create(&home.state())?;
    let path = log_path(home);
    if path.metadata().is_ok_and(|log| log.len() > LONGEST_LOG) {
        replace(home, &path, b"").cannot("write", &path)?;
    }
    open_log_at(&path)
}

/// Opens a file to add to, and closes it to other users.
pub fn open_log_at(path: &Path) -> Result<File> {
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    let file = options.append(true).create(true).open(path).cannot("write", path)?;
    // A device such as a terminal keeps its permissions.
    #[cfg(unix)]
    if file.metadata().is_ok_and(|metadata| metadata.is_file()) {
        file.set_permissions(std::os::unix::fs::PermissionsExt::from_mode(0o600)).cannot("protect", path)?;
    }
    Ok(file)
}

/// Applies new rules to the failure and to the sidecar's log.
pub fn redact_all(home: &Home, redactor: &Redactor) -> Result<()> {
    if let Some(failure) = last_failure(home) {
        record_failure(home, &redactor.clean(failure))?;
    }
    let path = log_path(home);
    if let Ok(log) = fs::read(&path) {
        replace(home, &path, redactor.redacted(&String::from_utf8_lossy(&log)).as_bytes()).cannot("write", &path)?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_new_rule_reaches_what_was_written_before_it() {
        let folder = tempfile::tempdir().unwrap();
        let home = Home::at(folder.path().to_owned());
        let failure = Failure { time: Time::default(), command: "brain hook".into(), cause: "No ACME-12".into() };
        record_failure(&home, &Redactor::new(&[], Vec::new()).unwrap().clean(failure)).unwrap();
        writeln!(open_log(&home).unwrap(), "No ACME-12").unwrap();

        redact_all(&home, &Redactor::new(&["ACME-[0-9]+".to_owned()], Vec::new()).unwrap()).unwrap();
        assert_eq!(last_failure(&home).unwrap().cause, "No [redacted]");
        assert_eq!(fs::read_to_string(log_path(&home)).unwrap(), "No [redacted]\n");
    }
}
