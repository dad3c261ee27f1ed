//! A detector's search of one picture, and its mistakes, recorded to be drawn.

use foveate_env::data::box_set::BoxedImage;
use foveate_env::data::video::Frame;
use foveate_env::geometry::{BBox, RotatedBox};
use foveate_models::sensor::{Pooling, Retina};

use super::scores::Truth;
use crate::detector::Search;
use crate::report::{EpisodeVideo, Image, MAX_FRAMES, MAX_SIDE, TrackerView, VideoFrame};
use crate::view::View;

/// A close-up is so many times as wide as its box is long.
const CLOSE_UP: f64 = 2.5;
const TRUE_COLOUR: [u8; 3] = [90, 230, 110];
const ERROR_COLOUR: [u8; 3] = [255, 60, 60];

/// A frame for the glance and for each glimpse. Its caption counts the objects that are found so far.
pub(super) fn draw(
    frame: &Frame,
    search: &Search,
    truth: Truth,
    threshold: f32,
    patch: usize,
) -> EpisodeVideo {
    let image = Image::thumbnail(frame);
    let scale = image.shape.width as f32 / frame.size()[0] as f32;
    let step = |(glimpses, view): (usize, View)| {
        let counts = truth.rank(&[search.detections(glimpses)]).into_iter().map(|ranking| {
            let [hits, claims] = ranking.counts_from(threshold);
            [hits, claims, ranking.objects]
        });
        let [hits, claims, objects] = counts.fold([0; 3], |sum, part| [0, 1, 2].map(|at| sum[at] + part[at]));
        let pixels = view.cut(frame);
        VideoFrame {
            image: image.clone(),
            gaze: [0.0; 2],
            caption: format!("{hits}/{objects}"),
            success: hits == objects && hits == claims,
            tracker: Some(TrackerView {
                boxes: vec![RotatedBox::from(view.region).transformed([0.0; 2], scale)],
                patches: pixels.resized_crop(pixels.bounds(), [patch; 2]).to_planes(),
            }),
        }
    };
    EpisodeVideo {
        shape: image.shape,
        retina: Some(Retina { patch, scales: 1, pooling: Pooling::Mean }),
        frames: search.views().enumerate().take(MAX_FRAMES).map(step).collect(),
        note: format!("{} glimpses of {}", search.views().count() - 1, truth.images[0].name),
    }
}

/// The surroundings of a box, which is drawn in red. Other true boxes are green.
pub(super) fn close_up(frame: &Frame, image: &BoxedImage, error: BBox) -> Image {
    let [.., width, height] = error.values();
    let view = View::square(frame, error.centre(), CLOSE_UP * width.max(height), MAX_SIDE);
    let mut pixels = view.cut(frame);
    for (bbox, colour) in
        image.objects.iter().map(|object| (object.bbox, TRUE_COLOUR)).chain([(error, ERROR_COLOUR)])
    {
        let edges = BBox::from_edges(view.edges_of(bbox).map(f64::from));
        edges.into_iter().for_each(|bbox| pixels.outline_in(bbox, colour));
    }
    Image::thumbnail(&pixels)
}
