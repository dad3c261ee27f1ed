//! Finds the images that are copies of one another, also where one was re-encoded or resized.

use std::collections::HashMap;

use fast_image_resize::images::{TypedImage, TypedImageRef};
use fast_image_resize::pixels::U8x3;
use fast_image_resize::{FilterType, ResizeAlg, ResizeOptions, Resizer};
use pathfinding::undirected::connected_components::connected_components;
use rand::RngExt;
use rayon::prelude::*;

use crate::data::picture::Picture;
use crate::rng::{Purpose, keyed_rng};

const SIDE: usize = 16;
const VALUES: usize = 3 * SIDE * SIDE;
/// A copy differs by less than this share of the picture's contrast.
const MAX_DIFFERENCE: f32 = 0.3;
/// Distinct photographs of one plain product differ little too. So a copy must also be this much nearer than
/// the neighbour of that rank, as in Lowe's ratio test.
const MAX_RATIO: f32 = 0.4;
const RANK: usize = 8;
/// A difference in one place that exceeds both these levels and this many times the mean is a mark, and no noise.
const MARK_LEVELS: u8 = 24;
const MARK_RATIO: f32 = 7.0;
/// An image is compared with its neighbours in so many random orders.
const ORDERS: u64 = 12;

/// Whether the labels of two images, by their indices, allow them to be one picture.
pub(crate) type MayBeCopies<'a> = &'a dyn Fn(usize, usize) -> bool;

/// What re-encoding and resizing leave of a picture.
pub(crate) struct Thumbnail(Box<[u8; VALUES]>);

impl Thumbnail {
    pub(crate) fn of(picture: &Picture) -> Self {
        let converted;
        let image = match picture.0.as_rgb8() {
            Some(image) => image,
            None => {
                converted = picture.clone().into_frame().0;
                &converted
            }
        };
        let source =
            TypedImageRef::<U8x3>::from_buffer(image.width(), image.height(), image).expect("it is RGB");
        let mut values = Box::new([0; VALUES]);
        let mut target =
            TypedImage::from_buffer(SIDE as u32, SIDE as u32, &mut values[..]).expect("it is RGB");
        let options = ResizeOptions::new().resize_alg(ResizeAlg::Convolution(FilterType::Bilinear));
        Resizer::new().resize_typed(&source, &mut target, &options).expect("nothing is cropped");
        Self(values)
    }

    /// Whether the two could be one picture, were it not for others that are as close.
    pub(crate) fn resembles(&self, other: &Self) -> bool {
        let distance = self.distance(other);
        let largest = self.differences(other).max().unwrap_or(0);
        let has_mark = largest > MARK_LEVELS && f32::from(largest) > MARK_RATIO * distance;
        !has_mark && distance < MAX_DIFFERENCE * self.contrast().min(other.contrast())
    }

    fn differences(&self, other: &Self) -> impl Iterator<Item = u8> {
        self.0.iter().zip(other.0.iter()).map(|(a, &b)| a.abs_diff(b))
    }

    /// The root mean square of the differences.
    fn distance(&self, other: &Self) -> f32 {
        let squares: u32 = self.differences(other).map(|difference| u32::from(difference).pow(2)).sum();
        (squares as f32 / VALUES as f32).sqrt()
    }

    /// The distance from its own mean colour.
    fn contrast(&self) -> f32 {
        let sum =
            |channel: usize| self.0.iter().skip(channel).step_by(3).map(|&value| usize::from(value)).sum();
        let mean = [0, 1, 2].map(sum).map(|sum: usize| (sum as f32 / (SIDE * SIDE) as f32).round() as u8);
        self.distance(&Self(Box::new(std::array::from_fn(|at| mean[at % 3]))))
    }
}

/// For each image, the index of the first that is a copy of it, or else its own. `contents` are hashes of the files.
pub(super) fn first_copies(
    contents: &[u64],
    thumbnails: &[Thumbnail],
    may_be_copies: MayBeCopies,
) -> Vec<usize> {
    let mut first_with_content = HashMap::new();
    let mut firsts = Vec::from_iter(
        contents
            .iter()
            .enumerate()
            .map(|(index, content)| *first_with_content.entry(content).or_insert(index)),
    );
    let distinct = Vec::from_iter((0..firsts.len()).filter(|&index| firsts[index] == index));
    let mut links = near_copies(&Vec::from_iter(distinct.iter().map(|&index| &thumbnails[index])));
    for (links, &image) in links.iter_mut().zip(&distinct) {
        links.retain(|&other| may_be_copies(image, distinct[other]));
    }
    let linked = Vec::from_iter((0..links.len()).filter(|&image| !links[image].is_empty()));
    for group in connected_components(&linked, |&image| links[image].clone()) {
        let first = distinct[*group.iter().min().expect("a group has a member")];
        group.into_iter().for_each(|image| firsts[distinct[image]] = first);
    }
    Vec::from_iter(firsts.iter().map(|&first| firsts[first]))
}

/// The copies of each thumbnail.
fn near_copies(thumbnails: &[&Thumbnail]) -> Vec<Vec<usize>> {
    let orders = random_orders(thumbnails);
    let nearest = |image: usize| {
        let around = |(order, places): &(Vec<usize>, Vec<usize>)| {
            order[places[image].saturating_sub(RANK)..order.len().min(places[image] + RANK + 1)].to_vec()
        };
        let mut others = Vec::from_iter(orders.iter().flat_map(around).filter(|&other| other != image));
        others.sort_unstable();
        others.dedup();
        let with_distance = |other: usize| (thumbnails[image].distance(thumbnails[other]), other);
        let mut neighbours = Vec::from_iter(others.into_iter().map(with_distance));
        neighbours.sort_by(|a, b| a.0.total_cmp(&b.0));
        Vec::from_iter(neighbours.iter().copied().take(RANK))
    };
    let neighbours: Vec<Vec<(f32, usize)>> = (0..thumbnails.len()).into_par_iter().map(nearest).collect();
    let reach = |image: usize| MAX_RATIO * neighbours[image].last().map_or(0.0, |&(distance, _)| distance);
    let copies = |image: usize| {
        let is_copy = |&&(distance, other): &&(f32, usize)| {
            distance < reach(image).min(reach(other)) && thumbnails[image].resembles(thumbnails[other])
        };
        neighbours[image].iter().filter(is_copy).map(|&(_, other)| other).collect()
    };
    (0..thumbnails.len()).into_par_iter().map(copies).collect()
}

/// Orders in which like pictures tend to be neighbours (locality-sensitive hashing), each with every image's place in it.
///
/// A bit of a key compares two values of a thumbnail, less those of the mean one, which all photographs of a product share.
fn random_orders(thumbnails: &[&Thumbnail]) -> Vec<(Vec<usize>, Vec<usize>)> {
    let mut mean = [0.0; VALUES];
    for thumbnail in thumbnails {
        let share = |value: u8| f64::from(value) / thumbnails.len() as f64;
        mean.iter_mut().zip(thumbnail.0.iter()).for_each(|(mean, &value)| *mean += share(value));
    }
    let order = |number| {
        let rng = &mut keyed_rng(0, Purpose::Shuffle, number);
        let pairs: [[usize; 2]; 64] = std::array::from_fn(|_| [(); 2].map(|()| rng.random_range(0..VALUES)));
        let mut order = Vec::from_iter(0..thumbnails.len());
        order.sort_by_cached_key(|&image| {
            let centred = |at: usize| f64::from(thumbnails[image].0[at]) - mean[at];
            pairs.iter().fold(0, |key, &[a, b]| key << 1 | u64::from(centred(a) > centred(b)))
        });
        let mut places = vec![0; order.len()];
        order.iter().enumerate().for_each(|(place, &image)| places[image] = place);
        (order, places)
    };
    (0..ORDERS).into_par_iter().map(order).collect()
}

#[cfg(test)]
mod tests {
    use std::io::Cursor;

    use image::imageops::FilterType::{Nearest, Triangle};
    use image::{DynamicImage, ImageFormat, Rgb, RgbImage};

    use super::*;

    fn groups(images: Vec<DynamicImage>) -> Vec<usize> {
        let thumbnails = Vec::from_iter(images.into_iter().map(|image| Thumbnail::of(&Picture(image))));
        first_copies(&Vec::from_iter(0..thumbnails.len() as u64), &thumbnails, &|_, _| true)
    }

    #[test]
    fn re_encoded_and_resized_pictures_join_their_originals_and_no_others() {
        let versions = |number| {
            let rng = &mut keyed_rng(1, Purpose::Train, number);
            let blocks = DynamicImage::from(RgbImage::from_fn(6, 6, |_, _| Rgb(rng.random())));
            let original = blocks.resize_exact(48, 48, Nearest);
            let mut jpeg = Cursor::new(Vec::new());
            original.write_to(&mut jpeg, ImageFormat::Jpeg).unwrap();
            let resized = original.resize_exact(33, 70, Triangle);
            [original, image::load_from_memory(jpeg.get_ref()).unwrap(), resized]
        };
        assert_eq!(
            groups((0..300).flat_map(versions).collect()),
            Vec::from_iter((0..900).map(|at| at / 3 * 3))
        );
    }

    #[test]
    fn photographs_of_one_plain_product_stay_apart() {
        let photograph = |number| {
            let rng = &mut keyed_rng(2, Purpose::Train, number);
            let level = |x: u32, y: u32| if x.min(y) > 12 { 180 } else { 30 };
            RgbImage::from_fn(64, 64, |x, y| Rgb([level(x, y) + rng.random_range(0..20); 3])).into()
        };
        assert_eq!(groups((0..200).map(photograph).collect()), Vec::from_iter(0..200));
    }
}
