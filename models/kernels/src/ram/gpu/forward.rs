//! The kernel that plays episodes. A workgroup plays whole ones, so their length adds no launches.

use cubecl::prelude::*;

use crate::rnn::gpu::cell::{
    CoreTape, Layer, Span, allocate, episode_rows, linear, max_length, step_core, write_tape,
};
use crate::rnn::gpu::layout::CoreConfig;
use crate::sensor::gpu::retina::{Images, retina_value};
use crate::shapes::RamShape;

#[cube(launch)]
pub(crate) fn forward<N: Size>(
    images: &Images,
    image_indices: &[u32],
    starts: &[u32],
    first_gaze: &[f32],
    locations: &[f32],
    patch_layer: &Layer<N>,
    gaze_layer: &Layer<N>,
    mix_layer: &Layer<N>,
    core_layer: &Layer<N>,
    location: &Layer<Const<1>>,
    patches_tape: &mut [f32],
    gaze_tape: &mut [f32],
    concat_tape: &mut [f32],
    core_tape: &mut CoreTape,
    gaze_scale: f32,
    gaze_carry: f32,
    #[comptime] on_policy: bool,
    #[comptime] shape: RamShape,
    #[comptime] config: CoreConfig,
) {
    let patches = comptime!(Span::new(0, shape.patches));
    let gaze = comptime!(Span::new(shape.patches, 2));
    let mean = comptime!(Span::new(gaze.start + 2, 2));
    let concat = comptime!(Span::new(mean.start + 2, shape.concat));
    let what = comptime!(Span::new(concat.start, shape.patch_units));
    let place = comptime!(Span::new(concat.start + what.size, concat.size - what.size));
    let glimpse = comptime!(Span::new(concat.start + concat.size, shape.glimpse));
    let hidden = comptime!(Span::new(glimpse.start + glimpse.size, shape.hidden));
    let scratch = comptime!(glimpse.start + config.values());
    let slots = comptime!(config.slots);
    let unit = UNIT_POS as usize;
    let mut memory = allocate(scratch, config);

    let axis = unit / slots;
    let (own_start, own_end) = episode_rows(starts, unit % slots, config);
    if axis < 2 && own_start < own_end {
        memory[gaze.start * slots + unit] = first_gaze[(CUBE_POS * slots + unit % slots) * 2 + axis];
    }
    sync_cube();

    for t in 0..max_length(starts, config) {
        for i in range_stepped(unit, comptime!(patches.size * slots), config.units) {
            let slot = i % slots;
            let (start, end) = episode_rows(starts, slot, config);
            if start + t < end {
                let x = memory[gaze.start * slots + slot];
                let y = memory[(gaze.start + 1) * slots + slot];
                memory[i] =
                    retina_value(images, image_indices[start + t] as usize, x, y, i / slots, shape.retina);
            }
        }
        sync_cube();
        write_tape(&memory, patches_tape, starts, t, patches, config);
        write_tape(&memory, gaze_tape, starts, t, gaze, config);
        linear::<N>(patch_layer, &mut memory, patches, what, scratch, true, config);
        linear::<N>(gaze_layer, &mut memory, gaze, place, scratch, true, config);
        write_tape(&memory, concat_tape, starts, t, concat, config);
        linear::<N>(mix_layer, &mut memory, concat, glimpse, scratch, true, config);
        step_core::<N>(core_layer, &mut memory, core_tape, starts, t, glimpse.start, config);
        if on_policy {
            linear::<Const<1>>(location, &mut memory, hidden, mean, scratch, false, config);
        }
        if axis < 2 && own_start + t < own_end {
            let mut next = locations[(own_start + t) * 2 + axis];
            if on_policy {
                next += memory[mean.start * slots + unit] * gaze_scale
                    + memory[gaze.start * slots + unit] * gaze_carry;
            }
            memory[gaze.start * slots + unit] = f32::clamp(next, -1.0, 1.0);
        }
        sync_cube();
    }
}
