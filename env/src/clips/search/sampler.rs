//! Draws a clip: its scene, where the target lies in each search region, and what covers it.

use rand::RngExt;

use super::composite::Composite;
use super::filmed::Filmed;
use super::occluder::Occluder;
use crate::clips::studio::camera::Camera;
use crate::clips::studio::cutout::{Cutout, look_alike};
use crate::data::video::{Frame, LabelledVideo, VideoSet};
use crate::data::{MaskedPhotos, Split};
use crate::error::DataError;
use crate::geometry::RotatedBox;
use crate::random::Random;
use crate::rng::KeyedRng;

/// The chances, in each frame but the first, that the target is elsewhere, and that something is in front of it.
const ABSENT: f64 = 0.1;
const OCCLUDED: f64 = 0.25;

/// A search region with its ground truth.
#[derive(Clone)]
pub struct LabelledCrop {
    /// A square.
    pub frame: Frame,
    /// The upright box of the whole target, also where it is covered.
    pub bbox: RotatedBox,
    /// The share of the target that shows: 0 if it is hidden or elsewhere.
    pub visibility: f32,
    /// The [`log_aspect`](RotatedBox::log_aspect) of a box that a tracker might have drawn a frame earlier.
    pub last_aspect: f32,
}

/// An endless source of training clips. Each reads its own few files.
pub struct SearchClips {
    videos: VideoSet,
    photos: Option<MaskedPhotos>,
    generated: f64,
    spin: f32,
    span: f32,
}

enum Scene<'a> {
    Filmed(Filmed<'a>),
    Composite(Box<Composite<'a>>),
}

impl SearchClips {
    /// Search regions from the training videos. The target's mean side is about `span` pixels in them.
    pub fn new(videos: VideoSet, span: f32) -> Self {
        Self { videos, photos: None, generated: 0.0, spin: 0.0, span }
    }

    /// Composites a `share` of the clips from `photos`, which also give occluders to the videos.
    /// Some of those targets somersault, by up to `spin` radians from frame to frame.
    pub fn with_photos(self, photos: MaskedPhotos, share: f64, spin: f32) -> Self {
        Self { photos: Some(photos), generated: share, spin, ..self }
    }

    /// All videos, with those that are held out.
    pub fn videos(&self) -> &VideoSet {
        &self.videos
    }

    /// `length` search regions of `side` pixels. The first has all of the target in its middle.
    pub fn clip(
        &self,
        length: usize,
        side: usize,
        rng: &mut KeyedRng,
    ) -> Result<Vec<LabelledCrop>, DataError> {
        let mut scene = match &self.photos {
            Some(photos) if rng.random_bool(self.generated) => {
                Scene::Composite(Box::new(Composite::new(photos, side, self.span, self.spin, rng)?))
            }
            _ => Scene::Filmed(Filmed::new(self.any_video(rng), length, side, rng)),
        };
        let camera = Camera::random(rng);
        let mut occluder = None;
        let mut crops = Vec::new();
        for time in 0..length {
            let place = self.place(time, side as f32, rng);
            let is_present = time == 0 || !rng.random_bool(ABSENT);
            let (mut canvas, bbox) = match &mut scene {
                Scene::Filmed(video) => video.frame(time, place, is_present, rng)?,
                Scene::Composite(composite) => {
                    let canvas = composite.frame(time, place, is_present, rng)?;
                    let bbox = canvas.target_box().unwrap_or(place);
                    (canvas, bbox)
                }
            };
            let area = canvas.target_area();
            if time > 0 && is_present && rng.random_bool(OCCLUDED) {
                let same = occluder.take().map_or_else(|| self.occluder(&scene, rng), Ok)?;
                occluder.insert(same).draw(&mut canvas, bbox, rng);
            }
            let visibility = if time == 0 { 1.0 } else { canvas.target_area() / area.max(1.0) };
            let aspect_std = if rng.random_bool(0.25) { 0.5 } else { 0.17 };
            let last_aspect = bbox.log_aspect() + rng.normal(aspect_std);
            crops.push(LabelledCrop {
                frame: camera.film(canvas.frame, bbox, rng),
                bbox,
                visibility,
                last_aspect,
            });
        }
        Ok(crops)
    }

    /// A square where the target would be, had the tracker's last box been as wrong as it may be.
    fn place(&self, time: usize, side: f32, rng: &mut KeyedRng) -> RotatedBox {
        if time == 0 {
            return RotatedBox::square([side / 2.0; 2], self.span);
        }
        let shift = match rng.random() {
            true => [(); 2].map(|()| rng.random_range(-side..side) / 3.0),
            false => rng.normals(0.3 * self.span),
        };
        let scale_std = if rng.random_bool(0.25) { 0.35 } else { 0.12 };
        RotatedBox::square(shift.map(|shift| side / 2.0 + shift), self.span * rng.log_normal(scale_std))
    }

    fn occluder(&self, scene: &Scene, rng: &mut KeyedRng) -> Result<Occluder, DataError> {
        let Some(photos) = &self.photos else {
            if rng.random_bool(0.3) {
                return Ok(Occluder::plain(rng));
            }
            // Upside down, a frame cannot show the target as it is.
            let video = self.any_video(rng);
            return Ok(Occluder::Patch(
                video.frame(rng.random_range(0..video.boxes().len()))?.mirrored([true; 2]),
            ));
        };
        let index = match scene {
            Scene::Composite(composite) => look_alike(photos, composite.index, rng),
            Scene::Filmed(_) => rng.random_range(0..photos.count()),
        };
        Ok(match rng.random::<f32>() {
            ..0.55 => Occluder::Object(Box::new(Cutout::new(photos, index, false, self.span, rng)?)),
            0.55..0.85 => Occluder::Patch(photos.photo(rng.random_range(0..photos.count()))?),
            _ => Occluder::plain(rng),
        })
    }

    /// Each is as likely as any other, so that a long one does not rule.
    fn any_video(&self, rng: &mut KeyedRng) -> &LabelledVideo {
        let videos = self.videos.videos(Split::Train);
        &videos[rng.random_range(0..videos.len())]
    }
}
