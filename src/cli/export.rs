//! `brain export`.

use super::args::Filters;
use super::query;
use super::ui::Ui;
use crate::error::Result;
use crate::project::Project;
use crate::reports::export;
use crate::search::index::Freshness;
use crate::search::scope::{Scope, ScopeOptions};

pub fn run(ui: &mut Ui, project: &Project, filters: Filters) -> Result<()> {
    let filter = filters.filter(project)?;
    let options = |freshness| ScopeOptions { all: filters.all, searches: false, freshness, ..ScopeOptions::default() };
    // A query is run again if the index proves damaged, but what is printed cannot be taken back. So an empty
    // query brings the index up to date, and the export then takes it as it is.
    query::opened(ui, project, options(Freshness::Current), |_| Ok(()))?;
    let export = |scope: &Scope| export::export(scope, &filter, &mut |record| ui.print_json_line(&record));
    let exported = Scope::run(project, options(Freshness::AsItIs), export)?;
    ui.warn_all(&exported.warnings);
    ui.warn_all(&exported.notes);
    Ok(())
}
