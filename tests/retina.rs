use burn::prelude::*;
use foveate_models::ops::{indices, points, values};
use foveate_models::sensor::{Pooling, Retina};

use crate::support::{assert_close, cpus};

/// Crops and pools a two-channel 5×9 image, pixel by pixel.
fn naive(image: &[f32], retina: Retina, [gx, gy]: [f32; 2]) -> Vec<f32> {
    let cx = (4.5 * (gx + 1.0)).round() as i32;
    let cy = (2.5 * (gy + 1.0)).round() as i32;
    let pixel = |c: i32, x, y| {
        if (0..9).contains(&x) && (0..5).contains(&y) { image[(c * 45 + y * 9 + x) as usize] } else { 0.0 }
    };
    let patch = retina.patch as i32;
    let mut seen = Vec::new();
    for block in (0..retina.scales).map(|scale| 1 << scale) {
        for (c, cell) in (0..2).flat_map(|c| (0..patch * patch).map(move |cell| (c, cell))) {
            let x = cx - patch * block / 2 + cell % patch * block;
            let y = cy - patch * block / 2 + cell / patch * block;
            let pixels = (0..block * block).map(|at| pixel(c, x + at % block, y + at / block));
            seen.push(match retina.pooling {
                Pooling::Max => pixels.fold(f32::MIN, f32::max),
                Pooling::Mean => pixels.sum::<f32>() / (block * block) as f32,
            });
        }
    }
    seen
}

#[test]
fn both_retinas_match_a_naive_crop() {
    let images: Vec<f32> = (0..180).map(|at| (at * 37 % 181 - 120) as f32).collect();
    let gazes = [[-1.0, -1.0], [1.0, -1.0], [-1.0, 1.0], [1.0, 1.0], [0.0, 0.0], [0.3, -0.55]];
    for (patch, scales) in [(1, 1), (2, 3), (3, 4), (4, 2), (7, 2)] {
        for pooling in [Pooling::Max, Pooling::Mean] {
            let retina = Retina { patch, scales, pooling };
            let expected: Vec<f32> =
                gazes.iter().flat_map(|&gaze| naive(&images[90..], retina, gaze)).collect();
            let on_host: Vec<f32> =
                gazes.iter().flat_map(|&gaze| retina.view(&images[90..], [2, 5, 9], gaze)).collect();
            assert_close(&on_host, &expected, 1e-4);
            for device in cpus() {
                let images = Tensor::from_data(TensorData::new(images.clone(), [2, 2, 5, 9]), &device);
                let seen = retina.forward(images, indices([1; 6], &device), points(&gazes, &device));
                assert_close(&values(seen), &expected, 1e-4);
            }
        }
    }
}

#[test]
fn x_is_the_column_and_y_the_row() {
    let image: Vec<f32> = (0..45).map(|at| at as f32).collect();
    let retina = Retina { patch: 2, scales: 1, pooling: Pooling::Max };
    // The centre is column 7 and row 1.
    assert_eq!(retina.view(&image, [1, 5, 9], [0.55, -0.6]), [6.0, 7.0, 15.0, 16.0]);
}

#[test]
fn a_spatiotopic_glimpse_keeps_each_pixel_at_its_input_and_sees_nothing_else() {
    // Each pixel of the 4×6 image holds 10 × row + column.
    let image = Vec::from_iter((0..24).map(|at| (10 * (at / 6) + at % 6) as f32));
    let retina = Retina { patch: 2, scales: 2, pooling: Pooling::Max };
    let view = |retina: Retina, gaze| retina.spatiotopic_view(&image, [1, 4, 6], gaze);
    assert_eq!(view(retina, [-1.0, -1.0]), [0.0, 1.0, 10.0, 11.0, 11.0, 13.0, 31.0, 33.0]);
    // One pixel on, column 2 takes the place of column 0.
    assert_eq!(view(retina, [-0.3, -1.0]), [2.0, 1.0, 12.0, 11.0, 11.0, 13.0, 31.0, 33.0]);
    assert_eq!(view(retina, [1.0, 1.0]), [24.0, 25.0, 34.0, 35.0, 15.0, 13.0, 35.0, 33.0]);
    // A square that is larger than the image has zeros beyond it, and its last cells are cut.
    let wide = view(Retina { scales: 3, pooling: Pooling::Mean, ..retina }, [1.0, 1.0]);
    assert_eq!(wide[8..], [16.5, 19.5, 0.0, 0.0]);
}
