//! A top-down view of Forage.

use super::arena::{Entity, RADIUS, SIZE, WALLS, distance};
use crate::games::env::RenderFrame;
use crate::geometry::{FrameShape, Point};

const SHAPE: FrameShape = FrameShape { channels: 3, height: 172, width: 240 };
const UNITS_PER_PIXEL: f32 = SIZE[0] / SHAPE.width as f32;

type Rgb = [u8; 3];

const WALL_COLOUR: Rgb = [255, 255, 255];
const AGENT_COLOUR: Rgb = [64, 191, 255];

/// The colour of an item, or of a ray that hits `entity`.
fn colour_of(entity: Entity) -> Rgb {
    match entity {
        Entity::Wall => [128, 128, 128],
        Entity::Apple => [255, 64, 64],
        Entity::Poison => [64, 191, 64],
    }
}

/// `hits` has the end point of each of the agent's rays, and what it hits there.
pub(super) fn render(agent: Point, items: &[Point], hits: &[(Point, Entity)]) -> RenderFrame {
    let mut canvas = Canvas(vec![0; SHAPE.values()]);
    for [left, top, right, bottom] in WALLS {
        canvas.line([left, top], [right, bottom], WALL_COLOUR);
    }
    for &(end, entity) in hits {
        canvas.line(agent, end, colour_of(entity));
    }
    for (index, &item) in items.iter().enumerate() {
        canvas.disc(item, colour_of(Entity::of_item(index)));
    }
    canvas.disc(agent, AGENT_COLOUR);
    (SHAPE, canvas.0)
}

/// `[3, H, W]`. Its methods take arena units.
struct Canvas(Vec<u8>);

impl Canvas {
    fn point(&mut self, point: Point, colour: Rgb) {
        let [x, y] = point.map(|coordinate| (coordinate / UNITS_PER_PIXEL) as usize);
        let pixel = y.min(SHAPE.height - 1) * SHAPE.width + x.min(SHAPE.width - 1);
        for (plane, value) in self.0.chunks_mut(SHAPE.height * SHAPE.width).zip(colour) {
            plane[pixel] = value;
        }
    }

    fn line(&mut self, start: Point, end: Point, colour: Rgb) {
        let steps = distance(start, end) as usize;
        for step in 0..steps {
            let point =
                [0, 1].map(|axis| start[axis] + (end[axis] - start[axis]) * step as f32 / steps as f32);
            self.point(point, colour);
        }
    }

    fn disc(&mut self, centre: Point, colour: Rgb) {
        let radius = RADIUS as i32;
        for dy in -radius..radius {
            for dx in -radius..radius {
                let point = [centre[0] + dx as f32, centre[1] + dy as f32];
                if distance(point, centre) < RADIUS - 1.0 {
                    self.point(point, colour);
                }
            }
        }
    }
}
