//! Frames in YUV 4:2:0, as most videos store them. Cropping those needs no RGB, and moves half the bytes.

use fast_image_resize::FilterType;
use fast_image_resize::images::{TypedCroppedImage, TypedImage, TypedImageRef};
use fast_image_resize::pixels::U8;
use image::GrayImage;

use super::resample::resize_region;
use crate::geometry::BBox;

/// The width and the height of the frame in an image of ffmpeg's `pgmyuv`, which has Y above, and U and V side by side.
fn frame_size(image_size: [u32; 2]) -> [u32; 2] {
    [image_size[0], image_size[1] / 3 * 2]
}

/// The `region` of such an `image`, resized bicubically to an even size. Y, U and V follow one another.
pub(super) fn sharp_crop(image: &GrayImage, region: BBox, [across, down]: [usize; 2]) -> Vec<u8> {
    let [width, height] = frame_size(image.dimensions().into());
    let whole = TypedImageRef::<U8>::from_buffer(image.width(), image.height(), image).expect("it is grey");
    let mut bytes = Vec::with_capacity(3 * across * down / 2);
    for (left, top, step) in [(0, 0, 1), (0, height, 2), (width / 2, height, 2)] {
        let plane = TypedCroppedImage::from_ref(&whole, left, top, width / step, height / step);
        let mut crop = TypedImage::<U8>::new(across as u32 / step, down as u32 / step);
        let region = region.scaled([f64::from(step).recip(); 2]);
        resize_region(&plane.expect("it holds the plane"), region, &mut crop, FilterType::CatmullRom);
        bytes.extend(crop.pixels().iter().map(|pixel| pixel.0));
    }
    bytes
}
