//! Tells the videos and pictures that foveate wrote, which it may replace, from all others.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::Path;

/// A video has it in its metadata. A picture has it after its end, where readers do not look.
pub const SIGNATURE: &str = "written-by-foveate";
/// Containers keep their metadata within so many bytes of either end.
const SEARCHED_BYTES: u64 = 1 << 16;

/// Whether `path` holds the [`SIGNATURE`].
pub fn is_signed(path: &Path) -> bool {
    let search = || -> io::Result<bool> {
        let mut file = File::open(path)?;
        let mut ends = Vec::new();
        for start in [0, file.metadata()?.len().saturating_sub(SEARCHED_BYTES)] {
            file.seek(SeekFrom::Start(start))?;
            (&file).take(SEARCHED_BYTES).read_to_end(&mut ends)?;
        }
        Ok(ends.windows(SIGNATURE.len()).any(|window| window == SIGNATURE.as_bytes()))
    };
    search().unwrap_or(false)
}

/// Appends it to a plain file that lacks it.
pub fn sign(path: &Path) -> io::Result<()> {
    if path.is_file() && !is_signed(path) {
        File::options().append(true).open(path)?.write_all(SIGNATURE.as_bytes())?;
    }
    Ok(())
}
