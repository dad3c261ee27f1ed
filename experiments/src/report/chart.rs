//! Line charts as SVG, and their numbers as a table.

use std::ops::Range;

use anyhow::Result;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::table::{Table, spreadsheet_text};

/// Okabe and Ito's colours, which colour-blind readers can tell apart, and four more.
const COLOURS: [RGBColor; 11] = [
    RGBColor(0, 114, 178),
    RGBColor(213, 94, 0),
    RGBColor(0, 158, 115),
    RGBColor(204, 121, 167),
    RGBColor(230, 159, 0),
    RGBColor(86, 180, 233),
    RGBColor(0, 0, 0),
    RGBColor(117, 70, 170),
    RGBColor(140, 110, 60),
    RGBColor(150, 150, 150),
    RGBColor(150, 20, 50),
];
/// Longer lines are thinned, which keeps a page small.
const MAX_POINTS: usize = 600;
const WIDTH: i32 = 900;
const HEIGHT: i32 = 440;
const MARGIN: i32 = 72;

type Line = Vec<(f64, f64)>;

#[derive(Clone, Default)]
pub(crate) struct Series {
    pub(crate) name: String,
    /// The line has a gap at a point that is NaN.
    pub(crate) points: Line,
    /// Each x at which the line has an interval, with its lower and its upper end.
    band: Vec<(f64, [f64; 2])>,
}

impl Series {
    pub(crate) fn new(name: impl Into<String>, points: impl IntoIterator<Item = (f64, f64)>) -> Self {
        let points = points.into_iter().filter(|(x, y)| x.is_finite() && y.is_finite()).collect();
        Self { name: name.into(), points, band: Vec::new() }
    }

    /// A line with a gap between each two of its `pieces`.
    pub(crate) fn in_pieces(name: impl Into<String>, pieces: impl Iterator<Item = Line>) -> Self {
        Self {
            name: name.into(),
            points: Vec::from_iter(pieces).join(&(f64::NAN, f64::NAN)),
            band: Vec::new(),
        }
    }

    /// From an x with its y, and the lower and the upper end of that y's interval.
    pub(crate) fn with_intervals(name: impl Into<String>, points: &[(f64, [f64; 3])]) -> Self {
        let band = points.iter().map(|&(x, [_, low, high])| (x, [low, high]));
        let band = band.filter(|(_, ends)| ends.iter().all(|end| end.is_finite())).collect();
        Self { band, ..Self::new(name, points.iter().map(|&(x, [y, ..])| (x, y))) }
    }

    fn band_outline(&self) -> Line {
        let edge = |end: usize| self.band.iter().map(move |(x, ends)| (*x, ends[end]));
        edge(0).chain(edge(1).rev()).collect()
    }
}

#[derive(Default)]
pub(crate) struct Chart {
    pub(crate) title: String,
    pub(crate) axes: [String; 2],
    pub(crate) series: Vec<Series>,
    /// Grey lines behind the series.
    pub(crate) contours: Vec<Line>,
    /// The part of the plane to show. Without one, the chart fits its series.
    pub(crate) window: Option<[Range<f64>; 2]>,
    /// Places on the x axis with their labels, in place of numbers. The points there are marked.
    pub(crate) ticks: Vec<(f64, String)>,
}

impl Chart {
    pub(crate) const MAX_SERIES: usize = COLOURS.len();

    pub(crate) fn new(title: &str, axes: [&str; 2], series: Vec<Series>) -> Self {
        Self { title: title.to_owned(), axes: axes.map(str::to_owned), series, ..Self::default() }
    }

    /// A row for each point, also for those that the picture thins out.
    pub(super) fn table(&self) -> Table {
        let [x_name, y_name] = self.axes.each_ref().map(|axis| spreadsheet_text(axis));
        let mut table = Table::new(["series", &x_name, &y_name, "low", "high"]);
        for Series { name, points, band } in &self.series {
            for &(x, y) in points.iter().filter(|(x, _)| !x.is_nan()) {
                let tick = self.ticks.iter().find(|(at, _)| *at == x);
                let interval = band.iter().find(|(at, _)| *at == x);
                let [low, high] =
                    interval.map(|(_, ends)| ends.map(|end| end.to_string())).unwrap_or_default();
                let x = tick.map_or(x.to_string(), |(_, label)| spreadsheet_text(label));
                table.push([spreadsheet_text(name), x, y.to_string(), low, high]);
            }
        }
        table
    }

    pub(crate) fn svg(&self) -> Result<String> {
        let x_margin = if self.ticks.is_empty() { 0.0 } else { 0.06 };
        let [x, y] = self
            .window
            .clone()
            .unwrap_or_else(|| [self.extent(|point| point.0, x_margin), self.extent(|point| point.1, 0.04)]);
        // The legend goes below, in as many columns as its longest name allows.
        let pitch =
            44 + 8 * self.series.iter().map(|series| series.name.chars().count()).max().unwrap_or(0) as i32;
        let columns = ((WIDTH - MARGIN) / pitch).max(1);
        let height = HEIGHT + 22 * (self.series.len() as i32 / columns + 2);
        let mut svg = String::new();
        {
            let area = SVGBackend::with_string(&mut svg, (WIDTH as u32, height as u32)).into_drawing_area();
            let (plot, legend) = area.split_vertically(HEIGHT);
            let mut builder = ChartBuilder::on(&plot);
            builder
                .caption(&self.title, ("sans-serif", 22))
                .margin(14)
                .margin_right(34)
                .x_label_area_size(44)
                .y_label_area_size(MARGIN);
            let mut chart = builder.build_cartesian_2d(x.clone(), y.clone())?;
            let mut mesh = chart.configure_mesh();
            mesh.x_desc(&self.axes[0])
                .y_desc(&self.axes[1])
                .label_style(("sans-serif", 16))
                .x_labels(8)
                .y_labels(8);
            if !self.ticks.is_empty() {
                mesh.x_labels(0);
            }
            mesh.x_label_formatter(&label)
                .y_label_formatter(&label)
                .max_light_lines(0)
                .bold_line_style(BLACK.mix(0.07))
                .draw()?;
            for (at, text) in self.ticks.iter().filter(|(at, _)| x.contains(at)) {
                let (left, top) = chart.backend_coord(&(*at, y.start));
                let style = TextStyle::from(("sans-serif", 16)).pos(Pos::new(HPos::Center, VPos::Top));
                area.draw(&PathElement::new([(left, top), (left, top + 5)], BLACK))?;
                area.draw(&Text::new(text.as_str(), (left, top + 9), style))?;
            }
            chart.draw_series(
                self.contours.iter().map(|line| PathElement::new(line.clone(), BLACK.mix(0.25))),
            )?;
            for ((series, colour), place) in self.series.iter().zip(COLOURS.iter().cycle()).zip(0..) {
                let stride = series.points.len().div_ceil(MAX_POINTS).max(1);
                chart.draw_series([Polygon::new(series.band_outline(), colour.mix(0.18))])?;
                for piece in series.points.split(|(x, _)| x.is_nan()) {
                    let points: Line = piece.iter().step_by(stride).chain(piece.last()).copied().collect();
                    // The last point is there twice.
                    let marked = points.iter().rev().take(self.ticks.len() + 1);
                    chart.draw_series(marked.map(|&point| Circle::new(point, 3, colour.filled())))?;
                    chart.draw_series(LineSeries::new(points, colour.stroke_width(2)))?;
                }
                let left = MARGIN + place % columns * pitch;
                let top = place / columns * 22;
                legend.draw(&Rectangle::new([(left, top + 4), (left + 18, top + 8)], colour.filled()))?;
                legend.draw(&Text::new(series.name.as_str(), (left + 24, top), ("sans-serif", 16)))?;
            }
            area.present()?;
        }
        Ok(svg)
    }

    fn extent(&self, coordinate: fn(&(f64, f64)) -> f64, margin: f64) -> Range<f64> {
        let points = Vec::from_iter(
            self.series.iter().flat_map(|series| [series.points.clone(), series.band_outline()]).flatten(),
        );
        let values = || points.iter().map(coordinate);
        let low = values().reduce(f64::min).unwrap_or(0.0);
        let high = values().reduce(f64::max).unwrap_or(0.0);
        let pad =
            if high - low > 1e-9 * high.abs() { margin * (high - low) } else { (0.1 * high.abs()).max(1e-9) };
        low - pad..high + pad
    }
}

fn label(value: &f64) -> String {
    // Ticks carry rounding error, which five digits hide.
    let value: f64 = format!("{value:.4e}").parse().unwrap_or(*value);
    match value.abs() {
        ..1e-15 => "0".to_owned(),
        1e-3..1e7 => value.to_string(),
        _ => format!("{value:e}"),
    }
}
