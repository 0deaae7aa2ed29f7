//! The files that ship inside the binary.

pub struct Asset {
    name: &'static str,
    pub media_type: &'static str,
    pub content: &'static str,
}

const SCRIPT: &str = "text/javascript";

const ASSETS: [Asset; 7] = [
    Asset { name: "style.css", media_type: "text/css", content: include_str!("assets/style.css") },
    Asset { name: "icon.svg", media_type: "image/svg+xml", content: include_str!("assets/icon.svg") },
    Asset { name: "main.js", media_type: SCRIPT, content: include_str!("assets/main.js") },
    Asset { name: "forms.js", media_type: SCRIPT, content: include_str!("assets/forms.js") },
    Asset { name: "keys.js", media_type: SCRIPT, content: include_str!("assets/keys.js") },
    Asset { name: "live.js", media_type: SCRIPT, content: include_str!("assets/live.js") },
    Asset { name: "morph.js", media_type: SCRIPT, content: include_str!("assets/morph.js") },
];

pub fn named(name: &str) -> Option<&'static Asset> {
    ASSETS.iter().find(|asset| asset.name == name)
}
