//! Products of factors that are rounded to bfloat16, with sums in float32.
//!
//! Two neighbours along the depth share the bits of one float, so packing and tiling see a product half as deep.

use super::tile::Block;
use crate::cpu::simd::vectorised;

/// Whether this CPU multiplies such pairs in one instruction.
pub(super) fn is_available() -> bool {
    #[cfg(target_arch = "x86_64")]
    return pulp::x86::V4::is_available() && is_x86_feature_detected!("avx512bf16");
    #[cfg(not(target_arch = "x86_64"))]
    false
}

/// Rounds an even number of `values`. The first of a pair takes the low half of its float.
pub(super) fn paired(values: &[f32]) -> Vec<f32> {
    let mut pairs = vec![0.0; values.len() / 2];
    vectorised!(for (half, value) in bytemuck::cast_slice_mut::<_, u16>(&mut pairs).iter_mut().zip(values) {
        *half = (value.to_bits().wrapping_add(1 << 15) >> 16) as u16;
    });
    pairs
}

/// Multiplies a block of [`paired`] factors.
#[allow(unsafe_code, unused_variables)]
pub(super) fn multiply(block: Block) {
    assert!(is_available(), "only a CPU with bfloat16 has paired weights");
    #[cfg(target_arch = "x86_64")]
    // SAFETY: the CPU has those features.
    unsafe {
        with_avx512(block);
    }
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx512f,avx512bw,avx512cd,avx512dq,avx512vl,avx512bf16,bmi1,bmi2,lzcnt")]
#[allow(unsafe_code)]
fn with_avx512(block: Block) {
    use std::arch::x86_64::{__m512bh, _mm512_dpbf16_ps};

    use pulp::{cast, f32x16};

    // SAFETY: any 512 bits are 32 values of bfloat16.
    let pairs = |vector| unsafe { std::mem::transmute::<f32x16, __m512bh>(vector) };
    let simd = pulp::x86::V4::try_new().expect("the caller has its features");
    block.multiply(simd, |left, right, sums| cast(_mm512_dpbf16_ps(cast(sums), pairs(left), pairs(right))));
}

#[cfg(test)]
mod tests {
    use super::super::matrix::{Matrix, offsets};
    use super::super::packed::Packed;
    use super::super::tile::Addend;
    use super::*;

    #[test]
    fn factors_keep_eight_bits_and_sums_keep_all() {
        if !is_available() {
            return println!("skipped: this CPU has no bfloat16");
        }
        // 257.5 and 256.5 round to 258 and 256.
        let weights = Packed::in_bfloat16(&[257.5, 1.0, 3.0, -2.0], 2);
        let mut output = [0.0; 4];
        let left = Matrix::dense(&[256.5, 0.5, -1.0, 7.0], 2);
        weights.multiply(&left, Addend::Bias(&[0.125, 0.0]), &mut output, &offsets(2, 2));
        assert_eq!(output, [66_048.625, 767.0, -250.875, -17.0]);
    }
}
