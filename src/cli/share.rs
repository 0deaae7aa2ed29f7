//! `brain export` and `serve`.

use serde_json::json;

use super::args::{self, Filters};
use super::query;
use super::ui::Ui;
use crate::error::Result;
use crate::project::Project;
use crate::reports::export;
use crate::search::index::Freshness;
use crate::search::scope::{Scope, ScopeOptions};

pub fn export(ui: &mut Ui, project: &Project, filters: Filters) -> Result<()> {
    let filter = filters.filter(project)?;
    let options = |freshness| ScopeOptions { all: filters.all, searches: false, freshness, ..ScopeOptions::default() };
    query::opened(ui, project, options(Freshness::Current), |_| Ok(()))?;
    // What is printed cannot be taken back, so this query is never run a second time.
    let export = |scope: &Scope| export::export(scope, &filter, &mut |record| ui.print_json_line(&record));
    let exported = Scope::run(project, options(Freshness::AsItIs), export)?;
    ui.warn_all(&exported.warnings);
    ui.warn_all(&exported.notes);
    Ok(())
}

pub fn serve(ui: &mut Ui, project: &Project, args: args::Serve) -> Result<()> {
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
