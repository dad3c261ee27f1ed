//! The progress bar.

use std::sync::Mutex;

use foveate_experiments::Progress;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

const WITH_TOTAL: &str = "{bar:24} {human_pos}/{human_len} {prefix}, {per_sec:0}, {eta} left {msg}";
const WITHOUT_TOTAL: &str = "{human_pos} {prefix}, {per_sec:0}";

/// An observer that draws on stderr, and clears its line when the work ends.
pub fn bar() -> impl Fn(Progress) + Send + Sync {
    let shown = Mutex::new(None);
    move |progress| {
        let mut shown = shown.lock().expect("drawing does not panic");
        let bar = shown.get_or_insert_with(|| start(progress));
        bar.set_position(progress.done);
        if bar.message() != progress.note {
            bar.set_message(progress.note.to_owned());
        }
        shown.take_if(|_| progress.total.is_some_and(|total| progress.done >= total));
    }
}

fn start(Progress { unit, done, total, .. }: Progress) -> ProgressBar {
    let template = if total.is_some() { WITH_TOTAL } else { WITHOUT_TOTAL };
    let bar = ProgressBar::new(total.unwrap_or(u64::MAX))
        .with_position(done)
        .with_prefix(unit)
        .with_style(ProgressStyle::with_template(template).expect("the template is valid"))
        .with_finish(ProgressFinish::AndClear);
    bar.reset_eta();
    bar
}
