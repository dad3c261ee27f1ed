//! Keeps what a function uploads while it is recorded, since a recording cannot hold an upload.

use std::any::Any;
use std::cell::RefCell;

thread_local! {
    static ACTIVE: RefCell<Option<Constants>> = const { RefCell::new(None) };
}

/// The uploads of a function that makes the same ones each time.
#[derive(Default)]
pub(crate) struct Constants {
    uploads: Vec<Box<dyn Any>>,
    next: usize,
}

#[cfg(feature = "wgpu")]
impl Constants {
    /// Runs `function`. Only its first run uploads anything, and later ones get the same tensors.
    pub(crate) fn during<T>(&mut self, function: impl FnOnce() -> T) -> T {
        ACTIVE.set(Some(Self { next: 0, ..std::mem::take(self) }));
        let result = function();
        *self = ACTIVE.take().expect("recordings do not nest");
        result
    }

    /// Whether this thread is inside [`during`](Self::during).
    pub(crate) fn are_active() -> bool {
        ACTIVE.with_borrow(Option::is_some)
    }
}

/// The result of `upload`, or the one that it gave before if the caller is being recorded.
pub(crate) fn upload_once<T: Clone + 'static>(upload: impl FnOnce() -> T) -> T {
    ACTIVE.with_borrow_mut(|constants| {
        let Some(Constants { uploads, next }) = constants else { return upload() };
        if *next == uploads.len() {
            uploads.push(Box::new(upload()));
        }
        *next += 1;
        uploads[*next - 1].downcast_ref::<T>().expect("each run makes the same uploads").clone()
    })
}
