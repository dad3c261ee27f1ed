//! The IDX file format: a magic number, a big-endian `u32` for each dimension, and then the values.

/// The third byte of the magic number gives the element type.
const UNSIGNED_BYTE: u8 = 0x08;

/// The values of a file of bytes with the shape `[N, ..item_shape]`.
pub(super) fn parse<'a>(bytes: &'a [u8], item_shape: &[usize]) -> Result<&'a [u8], String> {
    let rank = 1 + item_shape.len();
    let (header, values) = bytes.split_at_checked(4 + 4 * rank).ok_or("truncated inside its header")?;
    let (magic, dimensions) = header.split_at(4);
    if magic != [0, 0, UNSIGNED_BYTE, rank as u8] {
        return Err(format!("not an idx{rank} file of bytes: its magic number is {magic:02x?}"));
    }

    let (words, _) = dimensions.as_chunks();
    let shape: Vec<usize> = words.iter().map(|&word| u32::from_be_bytes(word) as usize).collect();
    if shape[1..] != *item_shape {
        return Err(format!("its header gives items of size {:?}, not {item_shape:?}", &shape[1..]));
    }

    let num_items = shape[0];
    let expected = num_items as u64 * item_shape.iter().product::<usize>() as u64;
    let actual = values.len() as u64;
    if actual != expected {
        return Err(format!(
            "truncated, or its header is wrong: {num_items} items need {expected} bytes, \
             and it holds {actual}"
        ));
    }
    if values.is_empty() {
        return Err("it holds no items".to_owned());
    }
    Ok(values)
}
