//! `brain cost` and `brain stats`.

use super::args;
use super::query::{self, short_id};
use super::ui::{BOLD, DIM, Ui};
use crate::error::Result;
use crate::project::Project;
use crate::reports::cost;
use crate::reports::cost::{Current, Line};
use crate::search::scope::Filter;
use crate::text::{count, dollars, excerpt};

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
    let cost = query::filtered(ui, project, &args.filters, |history, filter| {
        cost::cost(
            history,
            &Filter { only_own: !args.team && args.by.as_deref() != Some("author"), ..filter.clone() },
            args.by.as_deref(),
        )
    })?;
    if ui.json {
        ui.print_json(&cost);
        return Ok(());
    }
    let rows: Vec<(&str, &Line)> = match args.by {
        Some(_) => cost.groups.iter().map(|group| (group.key.as_str(), &group.line)).collect(),
        None => cost.models.iter().map(|(model, line)| (model.as_str(), line)).collect(),
    };
    let width = rows.iter().map(|(key, _)| key.chars().count()).max().unwrap_or(0).clamp(8, 60);
    if !rows.is_empty() {
        ui.styled_line(
            DIM,
            &format!(
                "{:<width$} {:>8} {:>8} {:>11} {:>11} {:>10}",
                args.by.as_deref().unwrap_or("model"),
                "input",
                "output",
                "cache read",
                "cache write",
                "cost"
            ),
        );
    }
    for (key, Line { tokens, usd }) in rows {
        let [input, output, read, write] =
            [tokens.input, tokens.output, tokens.cache_read, tokens.cache_write].map(rounded);
        ui.line(&format!(
            "{:<width$} {input:>8} {output:>8} {read:>11} {write:>11} {:>10}",
            excerpt(key, 60),
            dollars(*usd)
        ));
    }
    ui.styled(BOLD, &dollars(Some(cost.total_usd)));
    ui.line(&format!(
        " in {}, at API list prices.{}",
        count(cost.sessions, "session"),
        if cost.sessions == 0 && !args.filters.all { " --all covers every project." } else { "" }
    ));
    if !cost.unpriced.is_empty() {
        ui.line(&format!(
            "Not in that sum, as they have no price: {}. Try --refresh-prices.",
            cost.unpriced.join(", ")
        ));
    }
    Ok(())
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
        dollars(row.cost_usd),
        percent(current.cache_hit_rate),
        count(current.errors, "error")
    )
}

pub fn stats(ui: &mut Ui, project: &Project, args: args::Stats) -> Result<()> {
    let stats = query::filtered(ui, project, &args.filters, |history, filter| {
        cost::stats(history, &Filter { only_own: true, ..filter.clone() }, args.files || !args.tools)
    })?;
    if ui.json {
        ui.print_json(&stats);
        return Ok(());
    }
    let overview = !args.tools && !args.files;
    let totals = format!(
        "{} · {} messages · {}",
        count(stats.sessions, "session"),
        stats.messages,
        dollars(Some(stats.total_usd))
    );
    ui.styled_line(BOLD, &format!("{totals} · cache hit {}", percent(stats.cache_hit_rate)));
    if let Some(current) = stats.current.filter(|_| overview) {
        ui.line(&format!(
            "\nCurrent session {}: {}\n  {}",
            short_id(&current.row.id),
            excerpt(&current.row.title, 70),
            live_line(&current)
        ));
    }
    let files = stats.files.iter().map(|(path, used)| (used.sessions, format!("{path} (changed in {})", used.changed)));
    let tables = [
        ("Calls by tool", args.tools, stats.tools.into_iter().map(|(name, calls)| (calls, name)).collect::<Vec<_>>()),
        ("Sessions by file", args.files, files.collect()),
    ];
    for (title, _, mut rows) in tables.into_iter().filter(|(_, asked, rows)| (overview || *asked) && !rows.is_empty()) {
        rows.sort_by_key(|(number, _)| std::cmp::Reverse(*number));
        ui.styled_line(BOLD, &format!("\n{title}"));
        rows.iter()
            .take(if overview { 8 } else { usize::MAX })
            .for_each(|(number, name)| ui.line(&format!("{number:>7}  {name}")));
    }
    Ok(())
}
