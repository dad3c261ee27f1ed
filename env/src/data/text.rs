//! Reads a text file of limited size.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use crate::error::DataError;

/// Reads UTF-8 text of at most `limit_mib` MiB, without its byte-order mark.
///
/// A larger file is refused by its size. A pipe has none, so it is read up to the limit.
pub fn read_text(path: &Path, limit_mib: u64) -> Result<String, DataError> {
    let limit = limit_mib.saturating_mul(1 << 20);
    let unreadable = |error| DataError::new(path, error);
    let too_large = || DataError::new(path, format!("larger than the limit of {limit_mib} MiB"));

    let file = File::open(path).map_err(unreadable)?;
    if file.metadata().map_err(unreadable)?.len() > limit {
        return Err(too_large());
    }
    let mut bytes = Vec::new();
    file.take(limit.saturating_add(1)).read_to_end(&mut bytes).map_err(unreadable)?;
    if bytes.len() as u64 > limit {
        return Err(too_large());
    }
    let mut text = String::from_utf8(bytes)
        .map_err(|error| DataError::new(path, format!("save it as UTF-8 ({error})")))?;
    text.drain(..text.len() - text.trim_start_matches('\u{feff}').len());
    Ok(text)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_is_utf8_within_its_limit() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let read = |bytes: &[u8]| {
            std::fs::write(&file, bytes).unwrap();
            read_text(file.path(), 1).map_err(|error| error.to_string())
        };
        assert_eq!(read("\u{feff}é".as_bytes()).unwrap(), "é");
        assert_eq!(read(&vec![b' '; 1 << 20]).unwrap().len(), 1 << 20);
        assert!(read(&vec![b' '; (1 << 20) + 1]).unwrap_err().contains("limit of 1 MiB"));
        assert!(read(b"\xff\xfe1\0").unwrap_err().contains("save it as UTF-8"));
    }

    #[test]
    #[cfg(unix)]
    fn a_stream_without_a_size_is_read_up_to_the_limit() {
        let error = read_text(Path::new("/dev/zero"), 1).unwrap_err();
        assert!(error.to_string().contains("limit of 1 MiB"));
    }
}
