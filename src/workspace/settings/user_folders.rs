//! Where the user's settings and sidecar are.
//!
//! The XDG variables and `~/.config` count on every system. macOS and Windows also have folders of their own, and
//! what a user keeps there is still found.

use std::path::{Path, PathBuf};

/// The names that a settings file may have, the usual one first.
pub const SETTINGS_NAMES: [&str; 2] = ["config.yaml", "config.yml"];
/// On macOS the settings and the sidecar share a folder, so only these show that it holds a sidecar.
const SIDECAR_PARTS: [&str; 4] = ["state", "archive", "drafts", "index"];

/// What the system and the environment say. The choices below depend on nothing else but which files exist.
#[derive(Debug, Clone, Default)]
pub struct UserFolders {
    pub home: Option<PathBuf>,
    pub xdg_config_home: Option<PathBuf>,
    pub xdg_data_home: Option<PathBuf>,
    pub native: Option<NativeFolders>,
}

/// `brain`'s folders by the custom of macOS or Windows.
#[derive(Debug, Clone)]
pub struct NativeFolders {
    pub settings: PathBuf,
    pub sidecar: PathBuf,
}

impl NativeFolders {
    pub fn of_this_system() -> Option<Self> {
        if !cfg!(any(target_os = "macos", windows)) {
            return None;
        }
        Some(Self { settings: dirs::config_dir()?.join("brain"), sidecar: dirs::data_local_dir()?.join("brain") })
    }
}

/// The settings folder when no variable moves it.
pub fn default_settings_folder(home: &Path) -> PathBuf {
    home.join(".config").join("brain")
}

/// `brain`'s folder below an XDG variable. The specification has a relative path ignored.
fn below(variable: Option<&Path>) -> Option<PathBuf> {
    variable.filter(|folder| folder.has_root()).map(|folder| folder.join("brain"))
}

impl UserFolders {
    /// The user's main settings file: the first that exists, else the place for one. `prices.json` lies beside it.
    pub fn settings(&self, exists: impl Fn(&Path) -> bool) -> Option<PathBuf> {
        let standard = below(self.xdg_config_home.as_deref()).or(self.home.as_deref().map(default_settings_folder));
        let native = self.native.as_ref().map(|native| native.settings.clone());
        for folder in standard.iter().chain(&native) {
            if let Some(file) = SETTINGS_NAMES.iter().map(|name| folder.join(name)).find(|file| exists(file)) {
                return Some(file);
            }
        }
        let native_with_prices = native.clone().filter(|folder| exists(&folder.join("prices.json")));
        Some(native_with_prices.or(standard).or(native)?.join(SETTINGS_NAMES[0]))
    }

    /// The sidecar's folder, when `BRAIN_HOME` names none.
    pub fn sidecar(&self, exists: impl Fn(&Path) -> bool) -> Option<PathBuf> {
        let moved = below(self.xdg_data_home.as_deref());
        let Some(native) = &self.native else {
            return moved.or(self.home.as_ref().map(|home| home.join(".local/share/brain")));
        };
        let is_in_use = |folder: &Path| SIDECAR_PARTS.iter().any(|part| exists(&folder.join(part)));
        match moved {
            Some(moved) if is_in_use(&moved) || !is_in_use(&native.sidecar) => Some(moved),
            _ => Some(native.sidecar.clone()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn linux() -> UserFolders {
        UserFolders { home: Some("/u".into()), ..UserFolders::default() }
    }

    fn with_native(settings: &str, sidecar: &str) -> UserFolders {
        UserFolders { native: Some(NativeFolders { settings: settings.into(), sidecar: sidecar.into() }), ..linux() }
    }

    fn macos() -> UserFolders {
        with_native("/u/Library/Application Support/brain", "/u/Library/Application Support/brain")
    }

    fn windows() -> UserFolders {
        with_native("/u/AppData/Roaming/brain", "/u/AppData/Local/brain")
    }

    fn moved(folders: UserFolders) -> UserFolders {
        UserFolders { xdg_config_home: Some("/config".into()), xdg_data_home: Some("/data".into()), ..folders }
    }

    fn settings(folders: &UserFolders, present: &[&Path]) -> PathBuf {
        folders.settings(|path| present.contains(&path)).unwrap()
    }

    fn sidecar(folders: &UserFolders, present: &[&Path]) -> PathBuf {
        folders.sidecar(|path| present.contains(&path)).unwrap()
    }

    #[test]
    fn the_documented_places_count_on_every_system() {
        for system in [linux(), macos(), windows()] {
            assert_eq!(settings(&system, &[]), Path::new("/u/.config/brain/config.yaml"));
            let short = Path::new("/u/.config/brain/config.yml");
            assert_eq!(settings(&system, &[short]), short);
            let system = moved(system);
            assert_eq!(settings(&system, &[]), Path::new("/config/brain/config.yaml"));
            assert_eq!(sidecar(&system, &[]), Path::new("/data/brain"));
        }
    }

    #[test]
    fn each_system_has_its_own_default_sidecar() {
        assert_eq!(sidecar(&linux(), &[]), Path::new("/u/.local/share/brain"));
        assert_eq!(sidecar(&macos(), &[]), Path::new("/u/Library/Application Support/brain"));
        assert_eq!(sidecar(&windows(), &[]), Path::new("/u/AppData/Local/brain"));
    }

    #[test]
    fn what_is_in_the_systems_own_folder_is_still_found() {
        for system in [macos(), windows(), moved(macos()), moved(windows())] {
            let native = system.native.clone().unwrap();
            let file = native.settings.join("config.yaml");
            assert_eq!(settings(&system, &[&file]), file);
            assert_eq!(settings(&system, &[&native.settings.join("prices.json")]), file);
            assert_eq!(sidecar(&system, &[&native.sidecar.join("archive")]), native.sidecar);
        }
    }

    #[test]
    fn a_moved_folder_that_is_in_use_comes_first() {
        for system in [moved(macos()), moved(windows())] {
            let native = system.native.clone().unwrap();
            let native_file = native.settings.join("config.yaml");
            let file = Path::new("/config/brain/config.yaml");
            assert_eq!(settings(&system, &[file, &native_file]), file);
            let both = [Path::new("/data/brain/state"), &native.sidecar.join("state")];
            assert_eq!(sidecar(&system, &both), Path::new("/data/brain"));
            assert_eq!(sidecar(&system, &[&native_file]), Path::new("/data/brain"));
        }
    }

    #[test]
    fn a_relative_variable_is_ignored() {
        let system =
            UserFolders { xdg_config_home: Some("here".into()), xdg_data_home: Some("here".into()), ..linux() };
        assert_eq!(settings(&system, &[]), settings(&linux(), &[]));
        assert_eq!(sidecar(&system, &[]), sidecar(&linux(), &[]));
    }
}
