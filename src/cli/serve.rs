//! `brain serve`.

use serde_json::json;

use super::ui::Ui;
use super::{args, query};
use crate::error::Result;
use crate::project::Project;
use crate::search::scope::ScopeOptions;
use crate::web::{Dashboard, Options};

pub fn run(ui: &mut Ui, project: &Project, args: args::Serve) -> Result<()> {
    // A first import shows its progress here, and does not hold up the first page.
    query::opened(ui, project, ScopeOptions { all: args.all, ..Default::default() }, |_| Ok(()))?;
    let dashboard = Dashboard::bind(project, Options { port: args.port, all: args.all, can_write: !args.read_only })?;
    if ui.json {
        ui.print_json_line(&json!({"url": dashboard.address()}))
    } else {
        ui.line(&dashboard.address())
    }
    ui.note("The address holds your private token. Ctrl-C stops the dashboard.");
    dashboard.run()
}
