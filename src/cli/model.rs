//! `brain model install`.

use std::path::Path;

use serde_json::json;

use super::bar::Bar;
use super::ui::Ui;
use crate::error::Result;
use crate::models::embed::model::{self, Origin};
use crate::progress::Progress;
use crate::project::Project;

pub fn install(ui: &mut Ui, project: &Project, from: Option<&Path>) -> Result<()> {
    let home = &project.env.sidecar;
    let folder = from.map(|from| project.workspace.absolute(from));
    let hub = std::env::var("HF_ENDPOINT").unwrap_or_else(|_| "https://huggingface.co".into());
    let origin = folder.as_deref().map_or(Origin::Hub(&hub), Origin::Folder);
    home.create(&home.models())?;
    let bar = Bar::new();
    let show = |done, total| bar.show(Progress { stage: "Fetching the model", done, total });
    let fetched = model::install(&home.models(), &origin, &show)?;
    drop(bar);
    if ui.json {
        let status = if fetched { "installed" } else { "unchanged" };
        ui.print_json(&json!({"status": status, "model": model::NAME, "path": model::folder(&home.models())}));
    } else if fetched {
        ui.line(&format!(
            "Installed {}. The next search starts embedding in the background; `brain index --embed` waits for it.",
            model::NAME
        ));
    } else {
        ui.line(&format!("{} is installed already, and its checksums are right.", model::NAME));
    }
    Ok(())
}
