//! The arena of Forage: its walls, and the ray casts against walls and items. Lengths are in arena units.

use rand::RngExt;

use crate::geometry::Point;
use crate::rng::KeyedRng;

/// `[width, height]`.
pub(super) const SIZE: [f32; 2] = [700.0, 500.0];
/// The radius of the agent and of every item.
pub(super) const RADIUS: f32 = 10.0;

/// A horizontal or vertical segment, as `[left, top, right, bottom]`.
type Wall = [f32; 4];

/// The border, and two enclosures that are open on the left.
pub(super) const WALLS: [Wall; 10] = [
    [0.0, 0.0, 700.0, 0.0],
    [0.0, 500.0, 700.0, 500.0],
    [0.0, 0.0, 0.0, 500.0],
    [700.0, 0.0, 700.0, 500.0],
    [100.0, 100.0, 300.0, 100.0],
    [300.0, 100.0, 300.0, 400.0],
    [100.0, 400.0, 300.0, 400.0],
    [400.0, 100.0, 600.0, 100.0],
    [600.0, 100.0, 600.0, 400.0],
    [400.0, 400.0, 600.0, 400.0],
];

/// What a ray can hit. The discriminant is the row in an observation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Entity {
    Wall = 0,
    Apple = 1,
    Poison = 2,
}

impl Entity {
    /// Even items are apples, and odd ones poison.
    pub(super) fn of_item(index: usize) -> Self {
        if index.is_multiple_of(2) { Self::Apple } else { Self::Poison }
    }
}

pub(super) fn distance(a: Point, b: Point) -> f32 {
    ((a[0] - b[0]).powi(2) + (a[1] - b[1]).powi(2)).sqrt()
}

/// Whether a disc of [`RADIUS`] at `position` overlaps no wall.
pub(super) fn is_free(position: Point) -> bool {
    WALLS.into_iter().all(|[left, top, right, bottom]| {
        let nearest = [position[0].clamp(left, right), position[1].clamp(top, bottom)];
        distance(position, nearest) >= RADIUS
    })
}

/// A uniformly random [free](is_free) position, by rejection sampling.
pub(super) fn random_free_position(rng: &mut KeyedRng) -> Point {
    loop {
        let position = SIZE.map(|side| rng.random_range(0.0..side));
        if is_free(position) {
            return position;
        }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Ray {
    pub(super) origin: Point,
    /// A unit vector.
    pub(super) direction: [f32; 2],
}

impl Ray {
    pub(super) fn point_at(self, distance: f32) -> Point {
        [0, 1].map(|axis| self.origin[axis] + distance * self.direction[axis])
    }

    /// The distance to the nearest wall or item ahead, and what it is. Without one, a wall at `range`.
    pub(super) fn cast(self, items: &[Point], range: f32) -> (f32, Entity) {
        let wall_hits = WALLS.iter().filter_map(|wall| Some((self.intersect_wall(wall)?, Entity::Wall)));
        let item_hits = (items.iter().enumerate())
            .filter_map(|(index, &centre)| Some((self.intersect_disc(centre)?, Entity::of_item(index))));
        let mut nearest = (range, Entity::Wall);
        for (distance, entity) in wall_hits.chain(item_hits) {
            if (0.0..nearest.0).contains(&distance) {
                nearest = (distance, entity);
            }
        }
        nearest
    }

    /// The signed distance at which the ray's line crosses `wall`.
    fn intersect_wall(self, wall: &Wall) -> Option<f32> {
        let is_vertical = wall[0] == wall[2];
        let normal_axis = if is_vertical { 0 } else { 1 };
        let wall_axis = 1 - normal_axis;
        let distance = (wall[normal_axis] - self.origin[normal_axis]) / self.direction[normal_axis];
        let extent = wall[wall_axis]..=wall[wall_axis + 2];
        extent.contains(&self.point_at(distance)[wall_axis]).then_some(distance)
    }

    /// The signed distance at which the ray's line enters a disc of [`RADIUS`].
    fn intersect_disc(self, centre: Point) -> Option<f32> {
        let dx = centre[0] - self.origin[0];
        let dy = centre[1] - self.origin[1];
        let along = dx * self.direction[0] + dy * self.direction[1];
        let across = dx * self.direction[1] - dy * self.direction[0];
        let half_chord_squared = RADIUS * RADIUS - across.powi(2);
        (half_chord_squared >= 0.0).then(|| along - half_chord_squared.sqrt())
    }
}
