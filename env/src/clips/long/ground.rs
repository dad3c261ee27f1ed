//! What the actors of a generated shot stand on.

use image::RgbImage;
use rand::RngExt;

use crate::clips::studio::camera::blurred;
use crate::data::MaskedPhotos;
use crate::data::video::Frame;
use crate::error::DataError;
use crate::geometry::RotatedBox;
use crate::random::Random;
use crate::rng::KeyedRng;

/// The width and height of an episode's frames.
pub(super) const FRAME: [usize; 2] = [320, 240];

/// Four photographs, each the size of a frame. Some grounds are plain, as a road is, and some repeat, as tiles do.
pub(super) fn ground(photos: &MaskedPhotos, rng: &mut KeyedRng) -> Result<Frame, DataError> {
    let mut tile = || photos.photo(rng.random_range(0..photos.count()));
    let mosaic = Frame::mosaic([tile()?, tile()?, tile()?, tile()?], FRAME);
    Ok(match rng.random::<f32>() {
        ..0.14 => blurred(mosaic, [rng.log_uniform(0.002..0.05); 2]),
        0.14..0.22 => repeated(&mosaic.0, rng),
        _ => mosaic,
    })
}

/// The place of one of the four.
pub(super) fn any_tile(rng: &mut KeyedRng) -> RotatedBox {
    let size = FRAME.map(|length| length as f32);
    RotatedBox {
        centre: size.map(|length| length * (f32::from(rng.random::<bool>()) + 0.5)),
        size,
        angle: 0.0,
    }
}

fn repeated(picture: &RgbImage, rng: &mut KeyedRng) -> Frame {
    let [across, down] = [(); 2].map(|()| rng.log_uniform(2.0..90.0) as u32);
    let [left, top] = FRAME.map(|length| rng.random_range(0..length as u32));
    let pixel = |x, y| picture[(left + x % across, top + y % down)];
    Frame(RgbImage::from_fn(picture.width(), picture.height(), pixel))
}
