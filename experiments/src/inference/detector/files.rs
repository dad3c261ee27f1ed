//! Searches image files, folders and videos, and writes what is found.

use std::path::{Path, PathBuf};
use std::str::FromStr;

use anyhow::Result;
use foveate_env::DataError;
use foveate_env::data::signature::is_signed;
use foveate_env::data::video::{Frame, Video};
use foveate_env::data::{Picture, box_files};
use foveate_env::geometry::BBox;
use rayon::prelude::*;

use super::results::{CsvFile, DetectionRow, Searched, write_coco};
use super::{Detection, Detector, Found, Model};
use crate::error::require;
use crate::files::with_folder;
use crate::inference::drawings::{Drawings, GLIMPSE_COLOUR, canvas};
use crate::inference::image_files::{ImageFiles, ImageResults, UnreadableImage};
use crate::outputs::{Inputs, is_video, require_name_for_rows};
use crate::run::Run;
use crate::train::Progress;

const DETECTION_COLOUR: [u8; 3] = [90, 230, 110];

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

/// A box in an image file, or in the first frame of a video. As text it is `FILE:X,Y,W,H`, with pixels counted from 1.
#[derive(Clone, Debug)]
pub struct Example {
    /// The image or the video.
    pub file: PathBuf,
    /// With pixels counted from 0.
    pub bbox: BBox,
}

impl FromStr for Example {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (file, numbers) = text.rsplit_once(':').ok_or("it must be FILE:X,Y,W,H")?;
        let [x, y, width, height] = box_files::parse_box(numbers).map_err(|error| error.to_string())?;
        let bbox = BBox::new([x - 1.0, y - 1.0, width, height]).ok_or("its box has no area")?;
        Ok(Self { file: file.into(), bbox })
    }
}

impl Example {
    /// Its picture and its box.
    pub fn open(&self) -> Result<(Frame, BBox)> {
        let frame = match is_video(&self.file) {
            true => Video::open(&self.file)?
                .read()?
                .ok_or_else(|| DataError::new(&self.file, "it has no frame"))?,
            false => Picture::open(&self.file)?.into_frame(),
        };
        Ok((frame, self.bbox))
    }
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
            _ => Picture::open(file)?,
        };
        let backdrop = (!drawings.files.is_empty()).then(|| canvas(&picture));
        let frame = picture.into_frame();
        let found = self.search(&frame)?;
        if let Some((backdrop, scale)) = backdrop {
            drawings.write(index, || draw(backdrop, scale, &found).to_png());
        }
        Ok(Searched { file: file.to_owned(), frame: None, size: frame.size(), detections: found.detections })
    }

    /// Each thread takes a frame, since one frame's small maps split badly.
    fn search_video(
        &self,
        file: &Path,
        drawing: Option<&PathBuf>,
        mut take: impl FnMut(Searched) -> Result<()>,
    ) -> Result<()> {
        let mut video = Video::open_with_stop(file, self.setup.stop.0.clone())?;
        let mut writer = None;
        let mut done = 0;
        let mut search_all = || loop {
            let mut failure = Ok(());
            let next = || {
                video.read().map_err(|error| failure = Err(error)).ok()?.map(|frame| (frame, video.time()))
            };
            let frames = Vec::from_iter(std::iter::from_fn(next).take(2 * rayon::current_num_threads()));
            let found: Vec<Found> =
                frames.par_iter().map(|(frame, _)| self.search(frame)).collect::<Result<_>>()?;
            let is_over = frames.is_empty();
            for ((frame, time), found) in frames.into_iter().zip(found) {
                let size = frame.size();
                if let Some(drawing) = drawing {
                    let writer = match &mut writer {
                        Some(writer) => writer,
                        unopened => unopened.insert(video.writer(with_folder(drawing)?, size)?),
                    };
                    writer.write_at(&draw(frame, 1.0, &found), time)?;
                }
                done += 1;
                take(Searched {
                    file: file.to_owned(),
                    frame: Some(done),
                    size,
                    detections: found.detections,
                })?;
            }
            failure?;
            self.setup.report(Progress {
                unit: "frames",
                done: done as u64,
                total: is_over.then_some(done as u64),
                note: "",
            });
            if is_over {
                return anyhow::Ok(());
            }
            self.setup.stop.check()?;
        };
        let searched = search_all();
        searched.and(writer.map_or(Ok(()), |mut writer| Ok(writer.finish()?)))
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

/// The glimpses and the detections on a `frame` that has `scale` times the picture's size.
fn draw(mut frame: Frame, scale: f32, Found { detections, glimpses }: &Found) -> Frame {
    let scale = [f64::from(scale); 2];
    glimpses.iter().for_each(|glimpse| frame.outline_in(glimpse.scaled(scale), GLIMPSE_COLOUR));
    for Detection { bbox, score, label } in detections.iter().rev() {
        let text = format!("{} {score:.2}", label.as_deref().unwrap_or_default());
        frame.label(bbox.scaled(scale), text.trim_start(), DETECTION_COLOUR);
    }
    frame
}
