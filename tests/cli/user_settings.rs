//! The user's privacy settings are read wherever they put them, or the command says that they are not.

use crate::sandbox::{BRAIN, Sandbox};

const USUAL: &str = "../home/.config/brain/config.yaml";

#[test]
fn what_any_settings_file_holds_back_is_held_back() {
    let mut shop = Sandbox::new();
    shop.variables.push(("XDG_CONFIG_HOME", shop.root.join("moved").into()));
    shop.write("../moved/brain/config.yaml", "redact: [aardvark]");
    shop.write("../moved/brain/config.yml", "redact: [bandicoot]");
    shop.write(USUAL, "redact: [capybara]\nteam_mode: true\nsession: {retention_days: 1}");
    shop.save("summary: First");
    shop.try_save("summary: An aardvark, a bandicoot, a capybara and a dingo", &["--yes"])
        .exits(0)
        .says("do not apply");
    let brain = shop.read(BRAIN);
    assert!(brain.contains("dingo"), "only guards are taken from the displaced file");
    assert!(["aardvark", "bandicoot", "capybara"].iter().all(|name| !brain.contains(name)), "{brain}");
}

#[test]
fn a_misnamed_settings_file_is_not_passed_over_in_silence() {
    let shop = Sandbox::new();
    shop.write("../home/.config/brain/config.toml", "redact = ['aardvark']");
    shop.try_save("summary: An aardvark", &["--yes"]).exits(1).says("config.toml is not read");
    shop.write(USUAL, "");
    shop.write(".agents/project-brain/config.yml", "team_mode: true");
    shop.try_save("summary: First", &["--yes"]).exits(0).says("config.yml is ignored");
}

#[test]
#[cfg(target_os = "linux")]
fn linked_settings_are_followed_and_a_broken_link_is_an_error() {
    let shop = Sandbox::new();
    shop.at("home/.config").git(&["init", "-q"]);
    shop.link(USUAL, shop.root.join("dotfiles/brain.yaml"));
    shop.try_save("summary: An aardvark", &["--yes"]).exits(1).says("does not exist");
    shop.write("../dotfiles/brain.yaml", "redact: [aardvark]");
    shop.save("summary: An aardvark");
    assert!(!shop.read(BRAIN).contains("aardvark"));
}
