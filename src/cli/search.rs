//! `brain search`, `recall` and `similar`.

use std::ffi::OsString;

use serde_json::json;

use super::args::{self, at_most};
use super::query::{self, short_id};
use super::ui::{BOLD, CYAN, DIM, Ui, YELLOW};
use crate::error::Result;
use crate::memory::unsaved;
use crate::project::Project;
use crate::reports::related;
use crate::search::find;
use crate::search::hit::Hit;
use crate::search::meaning::{self, HOW_TO_GET_IT, Mode};
use crate::search::passage::Kind;
use crate::search::request::{Request, Scan};
use crate::search::scope::{Filter, ScopeOptions};
use crate::text::excerpt;
use crate::transcript::echo::HIT_MARK;

pub fn run(ui: &mut Ui, project: &Project, args: args::Search) -> Result<()> {
    let query = args.query.join(" ");
    let filter = args.filters.filter(project)?;
    let request = Request {
        kinds: args.kinds.iter().copied().reduce(|all, more| all | more).unwrap_or(Kind::USUAL),
        limit: at_most(args.limit),
        scan: if args.raw { Scan::Always } else { Scan::ForUnknownWords },
        ..Request::new(&query, &filter)
    };
    let mut has_model = false;
    let hits =
        query::opened(ui, project, ScopeOptions { all: args.filters.all, ..ScopeOptions::default() }, |scope| {
            has_model = meaning::has_model(scope);
            scope.unless_hidden(find::search_in(scope, args.mode, &request)?)
        })?;
    find::count_shown(project, &hits);
    if args.filters.all {
        print(ui, &hits, "Nothing matches that.");
    } else {
        print(ui, &hits, "Nothing in this project matches that. --all searches every project.");
    }
    let may_expect_meaning = args.mode == Some(Mode::Hybrid) || (args.mode.is_none() && !ui.json);
    if may_expect_meaning && !has_model {
        ui.note(&format!("Searched by keyword. {HOW_TO_GET_IT}"));
    }
    Ok(())
}

pub fn recall(ui: &mut Ui, project: &Project, args: args::Recall) -> Result<()> {
    let query = args.query.join(" ");
    let filter = Filter::default();
    let request = Request { limit: at_most(args.limit), scan: Scan::ForUnknownWords, ..Request::new(&query, &filter) };
    let hits =
        query::opened(ui, project, ScopeOptions::default(), |scope| related::recall(scope, &args.session, &request))?;
    print(ui, &hits, "Nothing in that session matches that.");
    Ok(())
}

pub fn similar(ui: &mut Ui, project: &Project, args: args::Similar) -> Result<()> {
    let filter = args.filters.filter(project)?;
    let hits =
        query::opened(ui, project, ScopeOptions { all: args.filters.all, ..ScopeOptions::default() }, |scope| {
            scope.unless_hidden(related::similar(scope, args.id.as_deref(), &filter, at_most(args.limit))?)
        })?;
    print(ui, &hits, "No other session is like that one.");
    Ok(())
}

fn print(ui: &mut Ui, hits: &[Hit], when_empty: &str) {
    if ui.json {
        return ui.print_json(&json!({"hits": hits}));
    }
    if hits.is_empty() {
        ui.note(when_empty);
    }
    for hit in hits {
        print_heading(ui, hit);
        print_passage(ui, hit);
        ui.line("");
    }
}

fn print_heading(ui: &mut Ui, hit: &Hit) {
    let label = if hit.raw { "tool output" } else { hit.kind.name() };
    ui.styled(CYAN, &format!("{HIT_MARK}{label}"));
    if hit.retired {
        ui.styled(YELLOW, " [retired]");
    }
    if hit.unsaved {
        ui.styled(YELLOW, &format!(" [{}]", unsaved::LABEL));
    }
    let agent = hit.agent.as_deref().unwrap_or_default();
    let about = hit.title.as_ref().map(|title| format!("{agent}: {}", excerpt(title, 50)));
    let facts = [hit.author.clone(), hit.date.clone(), where_to_open(hit), about];
    ui.styled_line(DIM, &facts.into_iter().flatten().map(|fact| format!(" · {fact}")).collect::<String>());
}

/// `path:line`, or what to give to `brain show`. For a note it is its session.
fn where_to_open(hit: &Hit) -> Option<String> {
    if let Some(path) = &hit.path {
        return Some(format!("{path}:{}", hit.line.unwrap_or(1)));
    }
    let id = short_id(hit.session.as_deref()?);
    Some(hit.message.map_or(id.to_owned(), |message| format!("{id}:{message}")))
}

fn print_passage(ui: &mut Ui, hit: &Hit) {
    let indented = |text: &str| text.replace("\n\n", "\n").replace('\n', "\n  ");
    let mut printed = 0;
    ui.print("  ");
    ui.doubt_tag(&hit.doubt);
    for span in &hit.highlights {
        ui.print(&indented(&hit.text[printed..span.start]));
        ui.styled(BOLD.underline(), &indented(&hit.text[span.clone()]));
        printed = span.end;
    }
    ui.print(&indented(&hit.text[printed..]));
    let detail = if hit.detail.is_empty() { String::new() } else { format!(" — {}", excerpt(&hit.detail, 300)) };
    ui.styled_line(DIM, &detail);
    ui.doubt_causes("  ", &hit.doubt);
    if let Some(newer) = &hit.replaced_by {
        ui.styled_line(YELLOW, &format!("  replaced by: {}", excerpt(newer, 300)));
    }
}

/// Moves words such as `--no-verify`, which are no flag of the command, behind a `--`: a query is never a usage
/// error. `None` for a command that takes no query.
pub fn with_query_words_last(args: Vec<OsString>, cli: &clap::Command) -> Option<Vec<OsString>> {
    let at = args.iter().position(|arg| ["search", "recall", "why"].iter().any(|name| arg == name))?;
    let command = cli.find_subcommand(&args[at])?;
    let mut kept = args[..=at].to_vec();
    let mut words = Vec::new();
    let mut rest = args[at + 1..].iter().cloned();
    while let Some(arg) = rest.next() {
        let text = arg.to_string_lossy().into_owned();
        if text == "--" {
            words.extend(rest.by_ref());
        } else if let Some(flag) = command.get_arguments().chain(cli.get_arguments()).find(|flag| names(&text, flag)) {
            kept.push(arg);
            if flag.get_action().takes_values() && !text.contains('=') {
                kept.extend(rest.next());
            }
        } else {
            words.push(arg);
        }
    }
    Some([kept, vec!["--".into()], words].concat())
}

fn names(typed: &str, flag: &clap::Arg) -> bool {
    flag.get_long().is_some_and(|long| typed.split('=').next() == Some(&format!("--{long}")))
        || flag.get_short().is_some_and(|short| typed == format!("-{short}"))
}
