//! `brain cost` and `brain stats`.

use super::args;
use super::query::{self, short_id};
use super::ui::{BOLD, DIM, Ui};
use crate::error::Result;
use crate::project::Project;
use crate::reports::cost;
use crate::reports::cost::{Cost, Current, Grouping, Line, Total};
use crate::search::scope::Filter;
use crate::text::{count, excerpt};
use crate::transcript::spending::in_words;

/// The rows of each table that `stats` shows unless that table is asked for.
const ROWS_IN_OVERVIEW: usize = 8;
const WIDEST_KEY: usize = 60;

/// 1234567 as `1.2M`.
fn rounded(number: u64) -> String {
    match number {
        ..10_000 => number.to_string(),
        10_000..1_000_000 => format!("{:.0}k", number as f64 / 1e3),
        1_000_000..1_000_000_000 => format!("{:.1}M", number as f64 / 1e6),
        _ => format!("{:.2}B", number as f64 / 1e9),
    }
}

pub fn cost(ui: &mut Ui, project: &Project, args: args::Cost) -> Result<()> {
    if args.refresh_prices {
        ui.note(&format!("Downloaded prices for {}.", count(cost::refresh_prices(project)?, "model")));
    }
    let with_team = args.team || args.by == Some(Grouping::Author);
    let cost = query::filtered(ui, project, &args.filters, |scope, filter| {
        cost::cost(scope, &Filter { only_own: !with_team, ..filter.clone() }, args.by)
    })?;
    if ui.json {
        ui.print_json(&cost);
        return Ok(());
    }
    print_cost_table(ui, &cost, args.by);
    let tip = if cost.sessions == 0 && !args.filters.all { " --all covers every project." } else { "" };
    ui.styled(BOLD, &cost.total.in_words());
    ui.line(&format!(" in {}, at API list prices.{tip}", count(cost.sessions, "session")));
    print_caveats(ui, &cost.total);
    if !cost.total.unpriced.is_empty() && !args.refresh_prices {
        ui.line("Try --refresh-prices.");
    }
    Ok(())
}

pub fn print_caveats(ui: &mut Ui, total: &Total) {
    for caveat in total.caveats() {
        ui.line(&caveat);
    }
}

struct CostRow<'a> {
    /// The name of the group or model.
    key: &'a str,
    line: &'a Line,
}

fn print_cost_table(ui: &mut Ui, cost: &Cost, by: Option<Grouping>) {
    let rows: Vec<CostRow> = match by {
        Some(_) => cost.groups.iter().map(|group| CostRow { key: &group.key, line: &group.line }).collect(),
        None => cost.models.iter().map(|(model, line)| CostRow { key: model, line }).collect(),
    };
    let Some(widest) = rows.iter().map(|row| row.key.chars().count()).max() else { return };
    let width = widest.clamp(8, WIDEST_KEY);
    let aligned = |[key, input, output, read, write, usd]: [&str; 6]| {
        format!("{key:<width$} {input:>8} {output:>8} {read:>11} {write:>11} {usd:>10}")
    };
    let heading = by.unwrap_or(Grouping::Model).name();
    ui.styled_line(DIM, &aligned([heading, "input", "output", "cache read", "cache write", "cost"]));
    for CostRow { key, line: Line { tokens, usd, gaps } } in rows {
        let [input, output, read, write] = [tokens.input, tokens.output, tokens.cache_read, tokens.cache_write]
            .map(|count| count.map_or("unknown".into(), rounded));
        ui.line(&aligned([&excerpt(key, WIDEST_KEY), &input, &output, &read, &write, &in_words(*usd, gaps)]));
    }
}

fn percent(rate: Option<f64>) -> String {
    rate.map_or("n/a".into(), |rate| format!("{:.0}%", rate * 100.0))
}

pub fn live_line(current: &Current) -> String {
    let row = &current.row;
    let files = if current.changed.is_empty() {
        "no files changed".into()
    } else {
        format!("changed {}", excerpt(&current.changed.join(", "), 80))
    };
    format!(
        "{} · {} · cache hit {} · {} · {files}",
        count(row.messages as usize, "message"),
        row.cost_in_words(),
        percent(current.cache_hit_rate),
        count(current.errors, "error")
    )
}

pub fn stats(ui: &mut Ui, project: &Project, args: args::Stats) -> Result<()> {
    let stats = query::filtered(ui, project, &args.filters, |scope, filter| {
        cost::stats(scope, &Filter { only_own: true, ..filter.clone() }, args.files || !args.tools)
    })?;
    if ui.json {
        ui.print_json(&stats);
        return Ok(());
    }
    let overview = !args.tools && !args.files;
    let totals =
        format!("{} · {} messages · {}", count(stats.sessions, "session"), stats.messages, stats.total.in_words());
    ui.styled_line(BOLD, &format!("{totals} · cache hit {}", percent(stats.cache_hit_rate)));
    print_caveats(ui, &stats.total);
    if let Some(current) = stats.current.filter(|_| overview) {
        ui.line(&format!(
            "\nCurrent session {}: {}\n  {}",
            short_id(&current.row.id),
            excerpt(&current.row.title, 70),
            live_line(&current)
        ));
    }
    let limit = if overview { ROWS_IN_OVERVIEW } else { usize::MAX };
    if overview || args.tools {
        let rows = stats.tools.into_iter().map(|(name, number)| Counted { name, number });
        print_counts(ui, "Calls by tool", rows.collect(), limit);
    }
    if overview || args.files {
        let rows = stats.files.iter().map(|(path, used)| Counted {
            name: format!("{path} (changed in {})", used.changed),
            number: used.sessions,
        });
        print_counts(ui, "Sessions by file", rows.collect(), limit);
    }
    Ok(())
}

struct Counted {
    name: String,
    number: u64,
}

/// Prints names with their counts, the highest first.
fn print_counts(ui: &mut Ui, title: &str, mut rows: Vec<Counted>, limit: usize) {
    if rows.is_empty() {
        return;
    }
    rows.sort_by_key(|row| std::cmp::Reverse(row.number));
    ui.styled_line(BOLD, &format!("\n{title}"));
    for Counted { name, number } in rows.iter().take(limit) {
        ui.line(&format!("{number:>7}  {name}"));
    }
}
