//! How actors and the camera move. A path has a point for each frame, in the backdrop's pixels.

use std::f32::consts::TAU;

use rand::RngExt;

use crate::geometry::{BBox, Point, RotatedBox};
use crate::random::Random;
use crate::rng::KeyedRng;

/// A smooth curve from 0, whose deviation is about `std`.
pub(crate) fn drift(std: f32, length: usize, rng: &mut KeyedRng) -> Vec<f32> {
    let waves =
        [(); 2].map(|()| (rng.normal(std), TAU / rng.random_range(30.0..250.0), rng.random_range(0.0..TAU)));
    let at = |time: f32| {
        waves.iter().map(|(height, rate, phase)| height * (rate * time + phase).sin()).sum::<f32>()
    };
    Vec::from_iter((0..length).map(|time| at(time as f32) - at(0.0)))
}

/// The goals of a walk that lie two boxes outside its room.
#[derive(Clone, Copy)]
pub(crate) struct Exits {
    pub(crate) share: f64,
    /// The share of those from which it does not return.
    pub(crate) for_good: f64,
}

/// A walk from goal to goal at about `speed`, with pauses. It starts in `room`.
pub(crate) fn walk(
    room: RotatedBox,
    side: f32,
    speed: f32,
    exits: Exits,
    length: usize,
    rng: &mut KeyedRng,
) -> Vec<Point> {
    let inside = |rng: &mut KeyedRng| {
        [0, 1].map(|axis| room.centre[axis] + rng.random_range(-0.5..0.5) * (room.size[axis] - 1.5 * side))
    };
    let agility = rng.log_uniform(0.06..0.6);
    let mut at = inside(rng);
    let mut velocity = None;
    let mut path = Vec::new();
    while path.len() < length {
        let mut goal = inside(rng);
        let mut pause = if rng.random_bool(0.3) { rng.random_range(5..30) } else { 0 };
        if rng.random_bool(exits.share) {
            let axis = rng.random_range(0..2);
            let outwards = (at[axis] - room.centre[axis]).signum();
            goal[axis] = room.centre[axis] + outwards * (room.size[axis] / 2.0 + 2.0 * side);
            pause = if rng.random_bool(exits.for_good) { length } else { rng.random_range(0..60) };
        }
        let way = [0, 1].map(|axis| goal[axis] - at[axis]);
        let steps = way[0].hypot(way[1]) / (speed * rng.log_normal(0.2)) + 1.0;
        let moving = std::iter::repeat_n(way.map(|part| part / steps), length.min(steps as usize));
        for wanted in moving.chain(std::iter::repeat_n([0.0; 2], pause)) {
            path.push(at);
            let velocity = velocity.get_or_insert(wanted);
            for axis in 0..2 {
                velocity[axis] += agility * (wanted[axis] - velocity[axis]) + rng.normal(0.06 * speed);
                at[axis] += velocity[axis];
            }
        }
    }
    path.truncate(length);
    path
}

/// Makes a path bob, as a head of this `side` does.
pub(crate) fn bob(path: &mut [Point], side: f32, rng: &mut KeyedRng) {
    for axis in 0..2 {
        let (height, rate) = (rng.normal(0.4 * side), rng.log_uniform(0.1..0.7));
        path.iter_mut().enumerate().for_each(|(time, at)| at[axis] += height * (rate * time as f32).sin());
    }
}

/// The frames of a video from `start` on, at up to four times its speed, and back again at its ends.
///
/// An object that is gone at the end stays away.
pub(super) fn playback(
    boxes: &[Option<BBox>],
    start: usize,
    length: usize,
    rng: &mut KeyedRng,
) -> Vec<usize> {
    let last = boxes.len() as isize - 1;
    let gone = boxes.iter().rposition(Option::is_some).map_or(0, |labelled| labelled as isize + 1);
    let mut step = rng.log_uniform(1.0..5.0) as isize * if rng.random() { 1 } else { -1 };
    let next = |&index: &isize| {
        let room = if index >= gone { gone } else { 0 }..=last;
        if !room.contains(&(index + step)) {
            step = -step;
        }
        Some((index + step).clamp(*room.start(), last))
    };
    std::iter::successors(Some(start as isize), next).take(length).map(|index| index as usize).collect()
}

/// The middles of a hand-held view that follows `target` with a lag, and sometimes jerks by about a `side`.
pub(crate) fn follow(target: &[RotatedBox], rng: &mut KeyedRng) -> Vec<Point> {
    let side = target[0].mean_side();
    let rate = rng.log_uniform(0.015..0.3);
    let shake = side * rng.log_uniform(0.002..0.06);
    let jerks = if rng.random_bool(0.3) { 0.04 } else { 0.0 };
    let mut at = target[0].centre;
    let mut velocity = [0.0; 2];
    let step = |place: &RotatedBox| {
        let now = at;
        let push = if rng.random_bool(jerks) { 0.6 * side } else { shake };
        for axis in 0..2 {
            velocity[axis] = 0.6 * velocity[axis] + rng.normal(push);
            at[axis] += rate * (place.centre[axis] - at[axis]) + velocity[axis];
        }
        now
    };
    target.iter().map(step).collect()
}

/// The path of something that gets in the way of `target`.
pub(super) fn encounter(target: &[RotatedBox], rng: &mut KeyedRng) -> Vec<Point> {
    if rng.random_bool(0.25) { same_road(target, rng) } else { meeting(target, rng) }
}

/// It goes ahead of the target, follows it, or comes the other way. So it may enter where the target has just left.
fn same_road(target: &[RotatedBox], rng: &mut KeyedRng) -> Vec<Point> {
    let length = target.len() as i64;
    let (start, step) =
        if rng.random() { (rng.random_range(-35..25), 1) } else { (rng.random_range(0..2 * length), -1) };
    let offset: Point = rng.normals(0.45 * target[0].mean_side());
    let at = |time: i64| {
        let place = target[(start + step * time).clamp(0, length - 1) as usize];
        [0, 1].map(|axis| place.centre[axis] + offset[axis])
    };
    (0..length).map(at).collect()
}

/// It meets the target at some time, and passes by, stands still, or goes along for a while.
fn meeting(target: &[RotatedBox], rng: &mut KeyedRng) -> Vec<Point> {
    let length = target.len();
    let time = rng.random_range(0..length);
    let side = target[time].mean_side();
    let own_speed = target[time].distance(target[time.saturating_sub(4)]) / 4.0;
    let speed = own_speed.max(0.05 * side) * rng.log_normal(0.5);
    let heading = rng.random_range(0.0..TAU);
    let velocity = [speed * heading.cos(), speed * heading.sin()];
    let miss = rng.log_uniform(0.1..1.2);
    let offset: Point = rng.normals(miss * side);
    let (velocity, together) = match rng.random::<f32>() {
        ..0.45 => (velocity, time..time),
        0.45..0.7 => ([0.0; 2], time..time),
        _ => (
            velocity,
            time.saturating_sub(rng.random_range(0..40))..(time + rng.random_range(0..40)).min(length - 1),
        ),
    };
    let sway = [(); 2].map(|()| drift(if velocity == [0.0; 2] { 0.0 } else { 0.3 * side }, length, rng));
    let at = |now: usize| {
        let nearest = now.clamp(together.start, together.end);
        [0, 1].map(|axis| {
            let apart = velocity[axis] * (now as f32 - nearest as f32) + sway[axis][now] - sway[axis][time];
            target[nearest].centre[axis] + offset[axis] + apart
        })
    };
    (0..length).map(at).collect()
}
