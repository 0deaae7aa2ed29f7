//! `brain search`.

use serde_json::json;

use super::args::{self, at_most};
use super::query::{self, short_id};
use super::ui::{BOLD, CYAN, DIM, Ui, YELLOW};
use crate::error::Result;
use crate::project::Project;
use crate::search::find::Hit;
use crate::search::meaning::{HOW_TO_GET_IT, Mode};
use crate::search::passage::Kind;
use crate::search::request::{Request, Scan};
use crate::search::scope::{Filter, Opening};
use crate::search::{meaning, related};
use crate::text::excerpt;
use crate::transcript::echo::HIT_MARK;

pub fn run(ui: &mut Ui, project: &Project, args: args::Search) -> Result<()> {
    let (query, filter) = (args.query.join(" "), args.filters.filter(project)?);
    let request = Request {
        kinds: args.kinds.iter().copied().reduce(|all, more| all | more).unwrap_or(Kind::USUAL),
        limit: at_most(args.limit),
        scan: if args.raw { Scan::Always } else { Scan::ForUnknownWords },
        ..Request::new(&query, &filter)
    };
    let mode = args.mode.map(|name| match name.as_str() {
        "keyword" => Mode::Keyword,
        "semantic" => Mode::Semantic,
        _ => Mode::Hybrid,
    });
    let opening = Opening { all: args.filters.all, ..Opening::default() };
    let (hits, has_model) = query::opened(ui, project, opening, |history| {
        Ok((history.unless_hidden(meaning::search_in(history, mode, &request)?)?, meaning::has_model(history)))
    })?;
    print(
        ui,
        &hits,
        if args.filters.all {
            "Nothing matches that."
        } else {
            "Nothing in this project matches that. --all searches every project."
        },
    );
    if !has_model && (mode == Some(Mode::Hybrid) || (mode.is_none() && !ui.json)) {
        ui.note(&format!("Searched by keyword. {HOW_TO_GET_IT}"));
    }
    Ok(())
}

pub fn recall(ui: &mut Ui, project: &Project, args: args::Recall) -> Result<()> {
    let (query, filter) = (args.query.join(" "), Filter::default());
    let request = Request { limit: at_most(args.limit), scan: Scan::ForUnknownWords, ..Request::new(&query, &filter) };
    let hits =
        query::opened(ui, project, Opening::default(), |history| related::recall(history, &args.session, &request))?;
    print(ui, &hits, "Nothing in that session matches that.");
    Ok(())
}

pub fn similar(ui: &mut Ui, project: &Project, args: args::Similar) -> Result<()> {
    let (filter, opening) = (args.filters.filter(project)?, Opening { all: args.filters.all, ..Opening::default() });
    let hits = query::opened(ui, project, opening, |history| {
        history.unless_hidden(related::similar(history, args.id.as_deref(), &filter, at_most(args.limit))?)
    })?;
    print(ui, &hits, "No other session is like that one.");
    Ok(())
}

pub fn print(ui: &mut Ui, hits: &[Hit], when_empty: &str) {
    if ui.json {
        return ui.print_json(&json!({"hits": hits}));
    }
    if hits.is_empty() {
        ui.note(when_empty);
    }
    for hit in hits {
        ui.styled(CYAN, &format!("{HIT_MARK}{}", if hit.raw { "tool output" } else { hit.kind }));
        if hit.retired {
            ui.styled(YELLOW, " [retired]");
        }
        let session = hit
            .session
            .as_deref()
            .map(short_id)
            .map(|id| hit.message.map_or(id.to_owned(), |message| format!("{id}:{message}")));
        let place = hit.path.as_ref().map(|path| format!("{path}:{}", hit.line.unwrap_or(1))).or(session);
        let about = hit
            .title
            .as_ref()
            .map(|title| format!("{}: {}", hit.agent.as_deref().unwrap_or_default(), excerpt(title, 50)));
        ui.styled_line(
            DIM,
            &[hit.author.clone(), hit.date.clone(), place, about]
                .into_iter()
                .flatten()
                .map(|fact| format!(" · {fact}"))
                .collect::<String>(),
        );
        let indented = |text: &str| text.replace("\n\n", "\n").replace('\n', "\n  ");
        let mut at = 0;
        ui.print("  ");
        for span in &hit.highlights {
            ui.print(&indented(&hit.text[at..span.start]));
            ui.styled(BOLD.underline(), &indented(&hit.text[span.clone()]));
            at = span.end;
        }
        ui.print(&indented(&hit.text[at..]));
        ui.styled_line(
            DIM,
            &if hit.detail.is_empty() { String::new() } else { format!(" — {}", excerpt(&hit.detail, 300)) },
        );
        if let Some(newer) = &hit.replaced_by {
            ui.styled_line(YELLOW, &format!("  replaced by: {}", excerpt(newer, 300)));
        }
        ui.line("");
    }
}

/// Moves words such as `--no-verify`, which are no flag of `command`, behind a `--`: a query is never a usage error.
pub fn with_query_words_last(args: Vec<std::ffi::OsString>, cli: &clap::Command) -> Option<Vec<std::ffi::OsString>> {
    let at = args.iter().position(|arg| ["search", "recall", "why"].iter().any(|name| arg == name))?;
    let command = cli.find_subcommand(&args[at])?;
    let (mut kept, mut words) = (args[..=at].to_vec(), Vec::new());
    let mut rest = args[at + 1..].iter().cloned();
    while let Some(arg) = rest.next() {
        let text = arg.to_string_lossy().into_owned();
        let names = |flag: &&clap::Arg| {
            flag.get_long().is_some_and(|long| text.split('=').next() == Some(&format!("--{long}")))
                || flag.get_short().is_some_and(|short| text == format!("-{short}"))
        };
        match command.get_arguments().chain(cli.get_arguments()).find(names) {
            _ if text == "--" => words.extend(rest.by_ref()),
            Some(flag) if flag.get_action().takes_values() && !text.contains('=') => {
                kept.extend([arg].into_iter().chain(rest.next()))
            }
            Some(_) => kept.push(arg),
            None => words.push(arg),
        }
    }
    Some([kept, vec!["--".into()], words].concat())
}
