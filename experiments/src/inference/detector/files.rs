//! Searches image files, folders and videos, and writes what is found.

use std::path::{Path, PathBuf};

use anyhow::Result;
use foveate_env::DataError;
use foveate_env::data::Picture;
use foveate_env::data::signature::is_signed;
use foveate_env::data::video::Frame;

use super::in_memory::{Detector, Model};
use super::results::{CsvFile, DetectionRow, Searched, write_coco};
use crate::error::require;
use crate::inference::drawings::{Drawings, canvas};
use crate::inference::image_files::{ImageFiles, ImageResults, UnreadableImage};
use crate::outputs::{Inputs, is_video, require_name_for_rows};
use crate::run::Run;

/// The options of [`Detector::detect_files`].
#[derive(Clone, Debug, Default)]
pub struct DetectOptions {
    /// A folder for a drawing of each image and each video, with the glimpses.
    pub drawings: Option<PathBuf>,
    /// A CSV file with a row for each detection.
    pub csv: Option<PathBuf>,
    /// A JSON file in COCO's layout.
    pub coco: Option<PathBuf>,
    /// Further files that no output may replace.
    pub kept: Vec<PathBuf>,
}

impl Detector {
    /// Searches every readable image in `paths`, which are files or folders, and then each frame of the videos among them.
    pub fn detect_files(
        &self,
        paths: &[PathBuf],
        options: &DetectOptions,
    ) -> Result<ImageResults<Vec<DetectionRow>>> {
        let mut inputs = ImageFiles::list(paths);
        inputs.files.sort_by_key(|file| is_video(file));
        let drawings = Drawings::new(
            options.drawings.as_deref(),
            &mut inputs.files,
            paths,
            self.run.as_ref().map(Run::path),
        )?;
        self.require_free(&inputs.files, &drawings, options)?;
        let images = inputs.files.partition_point(|file| !is_video(file));
        let videos = inputs.files.split_off(images);

        let mut csv = options.csv.as_deref().map(CsvFile::new);
        let mut write = |searched: &Searched| csv.iter_mut().try_for_each(|csv| csv.append(searched));
        let search = |file: &PathBuf, index| Ok(vec![self.search_image(file, &drawings, index)?]);
        let mut all =
            inputs.map(&self.setup.stop, search, |searched| searched.iter().try_for_each(&mut write))?;
        for (file, index) in videos.into_iter().zip(images..) {
            if all.mishap.is_some() {
                break;
            }
            let mut frames = Vec::new();
            let take = |searched| write(&searched).map(|()| frames.push(searched));
            match self
                .search_video(&file, drawings.files.get(index), take)
                .map_err(anyhow::Error::downcast::<DataError>)
            {
                Ok(()) => {}
                Err(Ok(error)) if error.is_bad_input() => {
                    all.failed.push(UnreadableImage { file: file.clone(), cause: error.to_string() })
                }
                Err(Ok(error)) => all.mishap = Some(error.to_string()),
                Err(Err(error)) => {
                    all.mishap =
                        Some(format!("{error:#}, after {} frames of {}", frames.len(), file.display()))
                }
            }
            all.results.extend((!frames.is_empty()).then_some((file, frames)));
        }

        let ImageResults { results, failed, mishap } = all;
        let searched = results.iter().flat_map(|(_, searched)| searched);
        let coco = options.coco.as_deref().filter(|_| !results.is_empty());
        let written = coco.map_or(Ok(()), |path| write_coco(path, &self.classes(), searched));
        let rows = |(file, searched): (PathBuf, Vec<Searched>)| {
            (file, searched.iter().flat_map(Searched::rows).collect())
        };
        Ok(ImageResults {
            results: results.into_iter().map(rows).collect(),
            failed,
            mishap: mishap.or(written.err().map(|error| format!("{error:#}"))).or(drawings.into_failure()),
        })
    }

    fn require_free(&self, files: &[PathBuf], drawings: &Drawings, options: &DetectOptions) -> Result<()> {
        let inputs = Inputs {
            files: files.iter().chain(&options.kept).map(PathBuf::as_path).collect(),
            run: self.run.as_ref().map(Run::path),
            force: self.setup.force,
        };
        inputs
            .require_free(&Vec::from_iter(drawings.files.iter().chain(&options.csv).chain(&options.coco)))?;
        if let Some(path) = &options.coco {
            inputs.require_replaceable(path)?;
            require!(
                self.setup.force || !holds_labels(path),
                "{} holds what foveate did not write, and would be lost: choose another name, or pass `--force`",
                path.display()
            );
        }
        options.csv.as_deref().map_or(Ok(()), require_name_for_rows)
    }

    fn search_image(&self, file: &Path, drawings: &Drawings, index: usize) -> Result<Searched> {
        let picture = match &self.model {
            Model::Trained(detector) => detector.data.open_picture(file)?,
            Model::Examples(_) => Picture::open(file)?,
            // Its ground is black, so what is transparent must not turn grey.
            Model::Scene(_) => Frame::open(file)?.into(),
        };
        let frame = picture.into_frame();
        let found = self.search(&frame)?;
        drawings.write(index, || {
            let (backdrop, scale) = canvas(&frame);
            found.drawn_on(backdrop, scale).to_png()
        });
        Ok(Searched { file: file.to_owned(), frame: None, size: frame.size(), detections: found.detections })
    }

    fn classes(&self) -> Vec<String> {
        match &self.model {
            Model::Trained(detector) => detector.classes.clone(),
            Model::Scene(tracker) => {
                tracker.scene_model().map(|model| model.config.scene.object.classes()).unwrap_or_default()
            }
            Model::Examples(_) => Vec::new(),
        }
    }
}

/// Whether a file has content without foveate's signature, as a data set's own labels have.
fn holds_labels(path: &Path) -> bool {
    path.metadata().is_ok_and(|file| file.len() > 0) && !is_signed(path)
}
