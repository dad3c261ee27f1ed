//! The test score against one key of the grid.

use super::results::Results;
use super::setting::Setting;
use crate::report::{Chart, Series};
use crate::train::Metric;

/// Positive values that span this factor or more go on a logarithmic axis.
const LOG_SPAN: f64 = 8.0;

/// A line for each combination of the other keys. More lines than colours make several charts.
pub(super) fn against(key: &str, all: &[Results], metric: Metric) -> Vec<Chart> {
    let (ticks, is_log) = ticks(distinct(all.iter().map(|results| results.setting.value(key).to_owned())));
    let others = |setting: &Setting| {
        let others = setting.point.iter().filter(|(other, _)| other != key);
        let name = Vec::from_iter(others.map(|(other, value)| format!("{other}={value}"))).join(", ");
        if name.is_empty() { "IQM, with its 95% interval".to_owned() } else { name }
    };
    let names = Vec::from_iter(all.iter().map(|results| others(results.setting)));
    let line = |name: String| {
        let members = Vec::from_iter(all.iter().zip(&names).filter(|&(_, own)| *own == name));
        let point = |(at, value): &(f64, String)| {
            let (results, _) = members.iter().find(|(results, _)| results.setting.value(key) == value)?;
            Some((*at, metric.interval_on_axis(results.row.summary?)))
        };
        Series::with_intervals(&name, &Vec::from_iter(ticks.iter().filter_map(point)))
    };
    let lines = Vec::from_iter(distinct(names.iter().cloned()).into_iter().map(line));
    let x_label = if is_log { format!("{key}, on a logarithmic scale") } else { key.to_owned() };
    let y_label = format!("test {}", metric.axis_label());
    let chart = |lines: &[Series]| Chart {
        ticks: ticks.clone(),
        ..Chart::new("", [&x_label, &y_label], lines.to_vec())
    };
    lines.chunks(Chart::MAX_SERIES).map(chart).collect()
}

/// The place of each value from left to right, and whether the axis is logarithmic. Words keep their order.
fn ticks(values: Vec<String>) -> (Vec<(f64, String)>, bool) {
    let number =
        |value: &String| Some((value.parse::<f64>().ok().filter(|at| at.is_finite())?, value.clone()));
    let Some(mut ticks) = values.iter().map(number).collect::<Option<Vec<_>>>() else {
        return ((0..).map(f64::from).zip(values).collect(), false);
    };
    ticks.sort_by(|a, b| a.0.total_cmp(&b.0));
    let is_log = ticks[0].0 > 0.0 && ticks[ticks.len() - 1].0 >= LOG_SPAN * ticks[0].0;
    if is_log {
        ticks.iter_mut().for_each(|(at, _)| *at = at.log10());
    }
    (ticks, is_log)
}

fn distinct(texts: impl Iterator<Item = String>) -> Vec<String> {
    let mut seen = std::collections::HashSet::new();
    texts.filter(|text| seen.insert(text.clone())).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_sorted_and_words_are_not() {
        let places = |values: &str| {
            let (ticks, is_log) = ticks(values.split(' ').map(str::to_owned).collect());
            (Vec::from_iter(ticks.iter().map(|(at, value)| format!("{value}@{at}"))).join(" "), is_log)
        };
        assert_eq!(places("1e-1 1e-3"), ("1e-3@-3 1e-1@-1".to_owned(), true));
        assert_eq!(places("9 0 0.5"), ("0@0 0.5@0.5 9@9".to_owned(), false));
        assert_eq!(places("sgd adam 3"), ("sgd@0 adam@1 3@2".to_owned(), false));
    }
}
