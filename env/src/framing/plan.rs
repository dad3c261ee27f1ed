//! Plans a view's size and place for each frame.

use std::str::FromStr;

use super::path::{Wish, steadiest};
use crate::geometry::BBox;

/// In views: how far the subject's centre may be from the view's. A large subject gets less, to keep it whole.
const SLACK: [f64; 2] = [0.15, 0.22];
/// The view leads by where the subject will be in so many seconds, and by at most this share of its side.
const LEAD_SECONDS: f64 = 0.4;
const MAX_LEAD: f64 = 0.1;
/// A view that follows the subject's size is so many times as large as it: at least, at best, and at most.
const ROOM: [f64; 3] = [1.5, 2.5, 4.0];
/// Such a view magnifies by no more.
const MAX_AUTO_ZOOM: f64 = 4.0;
const MAX_ZOOM: f64 = 100.0;
/// The view widens in a loss that is longer, in seconds.
const BRIEF_LOSS: f64 = 0.5;

/// How closely a view looks.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Zoom {
    /// By this factor. At 1, the view is the largest that fits the frame.
    Fixed(f64),
    /// As the subject's size asks.
    Auto,
}

impl FromStr for Zoom {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.parse() {
            Ok(factor) if (1.0..=MAX_ZOOM).contains(&factor) => Ok(Self::Fixed(factor)),
            _ if text.eq_ignore_ascii_case("auto") => Ok(Self::Auto),
            _ => Err(format!("`{text}` is neither `auto` nor a number from 1 to {MAX_ZOOM}")),
        }
    }
}

/// What is asked of the views of one video.
#[derive(Clone, Copy, Debug)]
pub struct Framing {
    /// The frames' width and height.
    pub frame: [f64; 2],
    /// A view's width over its height, in the frame's pixels.
    pub aspect: f64,
    /// How closely it looks.
    pub zoom: Zoom,
    /// The frames a second.
    pub rate: f64,
}

impl Framing {
    /// The width and the height of the largest view.
    pub fn widest(&self) -> [f64; 2] {
        let height = self.frame[1].min(self.frame[0] / self.aspect);
        [height * self.aspect, height]
    }

    /// A view for each frame, from the `objects` that are in view, the most important first. It jumps at each of the `cuts`.
    pub fn plan(&self, objects: &[Vec<BBox>], cuts: &[usize]) -> Vec<BBox> {
        let subjects = Vec::from_iter(objects.iter().map(|objects| self.subject(objects)));
        let ends = Vec::from_iter([0].into_iter().chain(cuts.iter().copied()).chain([subjects.len()]));
        ends.windows(2).flat_map(|shot| self.plan_shot(&subjects[shot[0]..shot[1]])).collect()
    }

    /// The box around the first object, and those others that a view can hold with it. Between two it would show neither.
    fn subject(&self, objects: &[BBox]) -> Option<BBox> {
        let factor = if let Zoom::Fixed(factor) = self.zoom { factor } else { 1.0 };
        objects.iter().copied().reduce(|kept, other| {
            let corners = [kept, other].map(BBox::edges);
            let both = BBox::around(corners.as_flattened().as_chunks().0).unwrap_or(kept);
            let fits = |axis: usize| {
                both.values()[axis + 2] <= (self.widest()[axis] / factor).max(kept.values()[axis + 2])
            };
            if fits(0) && fits(1) { both } else { kept }
        })
    }

    fn plan_shot(&self, subjects: &[Option<BBox>]) -> Vec<BBox> {
        let scales = self.scales(subjects);
        let [across, down] = [0, 1].map(|axis| self.centres(subjects, &scales, axis));
        let view = |at: usize| {
            let [width, height] = self.widest().map(|side| side * scales[at]);
            BBox::new([across[at] - width / 2.0, down[at] - height / 2.0, width, height])
                .expect("a view has an area")
        };
        (0..subjects.len()).map(view).collect()
    }

    /// The size of each view, as a share of the widest. It is planned by its logarithm.
    fn scales(&self, subjects: &[Option<BBox>]) -> Vec<f64> {
        let closest = -match self.zoom {
            Zoom::Fixed(factor) => factor.ln(),
            Zoom::Auto => MAX_AUTO_ZOOM.ln(),
        };
        let aim = |subject: &BBox| {
            let share =
                (0..2).map(|axis| subject.values()[axis + 2] / self.widest()[axis]).fold(0.0, f64::max);
            let [least, best, most] = ROOM.map(|room| (room * share).ln().clamp(closest, 0.0));
            if self.zoom == Zoom::Auto { (best, [least, most]) } else { (closest, [closest; 2]) }
        };
        let mut wishes = Vec::new();
        for stretch in subjects.chunk_by(|a, b| a.is_some() == b.is_some()) {
            let is_long = stretch.len() as f64 > BRIEF_LOSS * self.rate || stretch.len() == subjects.len();
            // It widens halfway at once, and the rest if the loss lasts.
            let widening = is_long.then_some((0.0, [closest / 2.0, 0.0]));
            let wish = |subject: &Option<BBox>| Wish {
                aim: subject.as_ref().map(aim).or(widening),
                limits: [closest, 0.0],
            };
            wishes.extend(stretch.iter().map(wish));
        }
        steadiest(&wishes, self.rate, 0.0).into_iter().map(f64::exp).collect()
    }

    /// The centre of each view along one axis.
    fn centres(&self, subjects: &[Option<BBox>], scales: &[f64], axis: usize) -> Vec<f64> {
        let mean_scale = scales.iter().sum::<f64>() / scales.len() as f64;
        let unit = mean_scale * self.widest()[axis];
        let reach = (LEAD_SECONDS * self.rate / 2.0).ceil() as usize;
        let centre_at = |at: usize| Some(subjects[at.min(subjects.len() - 1)]?.centre()[axis] / unit);
        let wish = |at: usize| {
            let side = scales[at] / mean_scale;
            let aim = |subject: BBox| {
                let centre = subject.centre()[axis] / unit;
                let slack = ((side - subject.values()[axis + 2] / unit) / 2.0)
                    .clamp(SLACK[0] * side, SLACK[1] * side);
                let lead = centre_at(at + reach).unwrap_or(centre)
                    - centre_at(at.saturating_sub(reach)).unwrap_or(centre);
                (centre + lead.clamp(-MAX_LEAD * side, MAX_LEAD * side), [centre - slack, centre + slack])
            };
            Wish { aim: subjects[at].map(aim), limits: [side / 2.0, self.frame[axis] / unit - side / 2.0] }
        };
        let wishes = Vec::from_iter((0..subjects.len()).map(wish));
        steadiest(&wishes, self.rate, self.frame[axis] / unit / 2.0)
            .into_iter()
            .map(|centre| centre * unit)
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const FRAMING: Framing =
        Framing { frame: [1600.0, 800.0], aspect: 0.5, zoom: Zoom::Fixed(1.0), rate: 30.0 };

    fn subject(x: f64, side: f64) -> Vec<BBox> {
        Vec::from_iter(BBox::new([x - side / 2.0, 400.0 - side / 2.0, side, side]))
    }

    #[test]
    fn several_objects_share_a_view_if_they_fit_and_else_the_first_has_it() {
        let centre = |other| {
            FRAMING.plan(&[[subject(500.0, 50.0), subject(other, 50.0)].concat()], &[])[0].centre()[0]
        };
        assert_eq!([700.0, 1200.0].map(centre).map(f64::round), [600.0, 500.0]);
    }

    #[test]
    fn a_view_jumps_at_a_cut_stays_in_the_frame_and_leads_a_walker() {
        let walk = (0..200).map(|frame| subject(300.0 + 5.0 * f64::from(frame), 50.0));
        let subjects = Vec::from_iter(vec![subject(1590.0, 20.0); 30].into_iter().chain(walk));
        let views = FRAMING.plan(&subjects, &[30]);
        assert!(views[..30].iter().all(|view| view.values().map(f64::round) == [1200.0, 0.0, 400.0, 800.0]));
        assert!((views[30].centre()[0] - 300.0).abs() < 100.0);
        let lead = views[130].centre()[0] - 800.0;
        assert!((20.0..88.0).contains(&lead), "{lead}");
    }

    #[test]
    fn zoom_follows_the_size_or_is_fixed_and_widens_in_a_loss() {
        let subjects =
            [subject(800.0, 50.0), subject(800.0, 120.0), Vec::new()].map(|still| vec![still; 150]).concat();
        let widths = |zoom| {
            let views = Framing { zoom, ..FRAMING }.plan(&subjects, &[]);
            [50, 230, 440].map(|frame| views[frame].values()[2])
        };
        for (zoom, expected) in
            [(Zoom::Auto, [125.0, 300.0, 400.0]), (Zoom::Fixed(2.0), [200.0, 200.0, 400.0])]
        {
            let found = widths(zoom);
            assert!(
                found.iter().zip(expected).all(|(found, width)| (found / width - 1.0).abs() < 0.25),
                "{found:?}"
            );
        }
        assert_eq!(widths(Zoom::Fixed(2.0))[0].round(), 200.0);
    }
}
