//! A part of a collage.

/// A square that is cut from a warped image, and added to a canvas.
#[derive(Clone, Copy, Debug)]
pub struct Stamp {
    /// The row that holds the image.
    pub row: usize,
    /// The left and the top of the square in the warped image.
    pub crop: [usize; 2],
    /// The side of the square.
    pub side: usize,
    /// The left and the top of the square on the canvas, past whose edges it may reach.
    pub corner: [i32; 2],
    /// From the warped image's coordinates to the image's, both in pixels from the centre.
    pub warp: [[f32; 3]; 2],
}
