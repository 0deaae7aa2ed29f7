//! The path under which agents and git are to call this program.

use std::path::PathBuf;

/// A package manager keeps each version in a folder of its own, which an upgrade deletes, and points a link at it.
/// So a link to this program is preferred: one on the `PATH`, or else the one through which it was started.
pub fn lasting_path() -> PathBuf {
    let Ok(own) = std::env::current_exe() else { return "brain".into() };
    let real = dunce::canonicalize(&own).unwrap_or_else(|_| own.clone());
    let name = format!("brain{}", std::env::consts::EXE_SUFFIX);
    let folders = std::env::var_os("PATH").unwrap_or_default();
    let on_path = std::env::split_paths(&folders).map(|folder| folder.join(&name));
    let as_started = std::env::args_os().next().map(PathBuf::from).filter(|path| path.ends_with(&name));
    let is_link_to_it = |path: &PathBuf| {
        path.is_absolute() && *path != real && path.exists() && dunce::canonicalize(path).is_ok_and(|to| to == real)
    };
    on_path.chain(as_started).find(is_link_to_it).unwrap_or(own)
}
