//! Draws a solution: its values, its policy and its curve.

use anyhow::Result;

use super::types::Solved;
use crate::report::{Chart, Page, Series, Table};

/// The most states that a table lists.
const LISTED: usize = 200;
const CURVE_POINTS: usize = 200;

/// Writes the report, and returns its tables as text.
pub(super) fn write(
    problem: &str,
    solved: &Solved,
    columns: Option<usize>,
    round: &str,
    curve: &[f64],
) -> Result<String> {
    let Solved { values, policy, path, .. } = solved;
    let mut page = Page::new(&format!("{problem}, by {}", solved.method));
    let figures = figures(solved);
    page.table(&figures).heading("Values and the greedy policy");
    let states = if let Some(columns) = columns {
        let cell = |state: usize| {
            let arrow = policy[state].map_or('■', |action| ['↑', '→', '↓', '←'][action]);
            let mark = if path.iter().flatten().any(|&on| on == state) { "*" } else { "" };
            format!("{:.2} {arrow}{mark}", values[state])
        };
        let cells: Vec<(String, f64)> = (0..values.len()).map(|state| (cell(state), values[state])).collect();
        page.text(
            "A darker cell has a higher value. ■ is never acted in, and * marks the path from the start.",
        );
        page.heat_map(&cells, columns);
        let mut table = Table::new(0..columns);
        cells.chunks(columns).for_each(|row| table.push(row.iter().map(|(text, _)| text)));
        table
    } else {
        let actions = policy.iter().map(|action| action.map_or(f64::NAN, |action| action as f64));
        for (name, heights) in [("value", values.clone()), ("action", actions.collect())] {
            let points = heights.into_iter().enumerate().map(|(state, height)| (state as f64, height));
            page.chart(&Chart::new(
                &format!("The {name} of each state"),
                ["state", name],
                vec![Series::new(name, points)],
            ))?;
        }
        let mut table = Table::new(["state", "value", "action"]);
        for (state, (value, action)) in values.iter().zip(policy).enumerate().take(LISTED) {
            let action = action.map_or("terminal".to_owned(), |action| action.to_string());
            table.push([state.to_string(), format!("{value:.6}"), action]);
        }
        if values.len() > LISTED {
            table.push(["…", "", ""]);
        }
        page.table(&table);
        table
    };

    let size = curve.len().div_ceil(CURVE_POINTS);
    let name = if round == "episodes" { "return" } else { "the start's value" };
    let mean = |(at, part): (usize, &[f64])| {
        ((at * size + part.len()) as f64, part.iter().sum::<f64>() / part.len() as f64)
    };
    let series = Series::new(name, curve.chunks(size).enumerate().map(mean));
    page.heading("Learning")
        .chart(&Chart::new(&solved.method, [round, name], vec![series]))?
        .write_with_plots(&solved.report)?;
    Ok(format!("{states}\n{figures}"))
}

pub(super) fn figures(solved: &Solved) -> Table {
    let mut table = Table::new(["method", &solved.method]);
    for (name, value) in &solved.figures {
        let fraction = value.as_f64().filter(|_| value.is_f64());
        table.push([
            name.replace('_', " "),
            fraction.map_or(value.to_string(), |value| format!("{value:.4}")),
        ]);
    }
    table
}
