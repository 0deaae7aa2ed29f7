//! `brain serve`.

use serde_json::json;

use super::ui::Ui;
use super::{args, query};
use crate::error::Result;
use crate::project::Project;
use crate::search::scope::ScopeOptions;

pub fn run(ui: &mut Ui, project: &Project, args: args::Serve) -> Result<()> {
    // A first import shows its progress here, and does not hold up the first page.
    query::opened(ui, project, ScopeOptions { all: args.all, ..Default::default() }, |_| Ok(()))?;
    let dashboard = crate::web::Dashboard::bind(project, args.port, args.all)?;
    if ui.json {
        ui.print_json_line(&json!({"url": dashboard.address()}))
    } else {
        ui.line(&dashboard.address())
    }
    ui.note("The address holds your private token. Ctrl-C stops the dashboard.");
    dashboard.run()
}
