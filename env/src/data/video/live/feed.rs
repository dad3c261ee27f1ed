//! Decodes a live source at its own pace, and hands out the latest frame.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Condvar, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use image::DynamicImage;

use super::address::Address;
use super::connection::Connection;
use crate::data::video::log::FrameInfo;
use crate::error::DataError;

/// A stream that gives no frame for this long is taken to be broken.
const MAX_SILENCE: Duration = Duration::from_secs(10);
/// A broken stream is opened again at this interval, for this long.
const RETRY_INTERVAL: Duration = Duration::from_millis(500);
const RETRY_PERIOD: Duration = Duration::from_secs(30);
/// How often a waiting reader looks for a signal.
const POLL: Duration = Duration::from_millis(50);

/// A frame, with its index among all that have come, and its seconds since the first.
pub(in crate::data::video) type Arrival = (DynamicImage, usize, f64);

pub(in crate::data::video) struct Feed {
    shared: Arc<Shared>,
    stop: Arc<AtomicBool>,
    /// Whether the source may be silent for as long as it likes.
    is_patient: bool,
}

#[derive(Default)]
struct Shared {
    state: Mutex<State>,
    changed: Condvar,
    /// It breaks off the present connection.
    give_up: Arc<AtomicBool>,
}

#[derive(Default)]
struct State {
    latest: Option<Arrival>,
    /// That of the first frame.
    first: Option<FrameInfo>,
    drops_frames: bool,
    end: Option<Result<(), DataError>>,
    has_no_reader: bool,
}

impl Feed {
    /// Waits for the first frame. Messages call the source `name`.
    pub(in crate::data::video) fn open(
        address: Address,
        name: &Path,
        stop: &Arc<AtomicBool>,
    ) -> Result<Self, DataError> {
        let feed = Self {
            shared: Arc::default(),
            stop: stop.clone(),
            is_patient: matches!(address, Address::Stdin),
        };
        let mut pump =
            Pump { shared: feed.shared.clone(), address, name: name.to_owned(), count: 0, start: None };
        std::thread::spawn(move || {
            let end = pump.run();
            pump.shared.lock().end = Some(end);
            pump.shared.changed.notify_all();
        });
        let mut state = feed.wait();
        if state.latest.is_none() {
            let silent = || DataError::system(name, "it has given no frame");
            return Err(state.end.take().and_then(Result::err).unwrap_or_else(silent));
        }
        drop(state);
        Ok(feed)
    }

    pub(in crate::data::video) fn first(&self) -> FrameInfo {
        self.shared.lock().first.clone().unwrap_or_default()
    }

    /// Whether a frame is dropped if the next comes before it is read. A recording waits instead.
    pub(in crate::data::video) fn drops_frames(&self) -> bool {
        self.shared.lock().drops_frames
    }

    /// The latest frame that is new. It is `None` at the end, which for a live source is also a request to stop.
    pub(in crate::data::video) fn read(&self) -> Result<Option<Arrival>, DataError> {
        let mut state = self.wait();
        self.shared.changed.notify_all();
        if state.drops_frames && self.stop.load(Ordering::Relaxed) {
            return Ok(None);
        }
        match state.latest.take() {
            Some(arrival) => Ok(Some(arrival)),
            None => state.end.replace(Ok(())).unwrap_or(Ok(())).map(|()| None),
        }
    }

    /// Until there is a frame, an end or a request to stop.
    fn wait(&self) -> MutexGuard<'_, State> {
        let (mut state, mut since) = (self.shared.lock(), Instant::now());
        while state.latest.is_none() && state.end.is_none() {
            let is_stopped = self.stop.load(Ordering::Relaxed);
            if is_stopped && (state.drops_frames || state.first.is_none()) {
                break;
            }
            if is_stopped || (!self.is_patient && since.elapsed() > MAX_SILENCE) {
                self.shared.give_up.store(true, Ordering::Relaxed);
                since = Instant::now();
            }
            state = self.shared.changed.wait_timeout(state, POLL).expect("no holder panics").0;
        }
        state
    }
}

impl Drop for Feed {
    fn drop(&mut self) {
        self.shared.lock().has_no_reader = true;
        self.shared.give_up.store(true, Ordering::Relaxed);
        self.shared.changed.notify_all();
    }
}

impl Shared {
    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().expect("no holder panics")
    }
}

/// The thread that decodes.
struct Pump {
    shared: Arc<Shared>,
    address: Address,
    name: PathBuf,
    /// The frames so far, and when the first came.
    count: usize,
    start: Option<Instant>,
}

impl Pump {
    fn run(&mut self) -> Result<(), DataError> {
        let mut broken_since = Instant::now();
        loop {
            let count = self.count;
            let pumped = self.pump_one_connection();
            let state = self.shared.lock();
            if state.has_no_reader || !state.drops_frames || matches!(self.address, Address::Stdin) {
                return pumped;
            }
            drop(state);
            if self.count > count {
                tracing::warn!(
                    "{} has broken off after {} frames, and is opened again",
                    self.name.display(),
                    self.count
                );
                broken_since = Instant::now();
            } else if broken_since.elapsed() > RETRY_PERIOD {
                let seconds = RETRY_PERIOD.as_secs();
                return Err(DataError::system(
                    &self.name,
                    format!("it broke off, and was not back in {seconds} s"),
                ));
            }
            std::thread::sleep(RETRY_INTERVAL);
        }
    }

    fn pump_one_connection(&mut self) -> Result<(), DataError> {
        self.shared.give_up.store(false, Ordering::Relaxed);
        let Connection { mut decoder, is_recording } =
            Connection::open(&self.address, &self.name, &self.shared.give_up)?;
        // Each connection has a clock of its own, and some have none.
        let mut offset = None;
        while let Some((image, info)) = decoder.read()? {
            let elapsed = self.start.get_or_insert_with(Instant::now).elapsed().as_secs_f64();
            let own_time = info.time.filter(|_| is_recording || !info.is_bare);
            let time = own_time.map_or(elapsed, |time| time + *offset.get_or_insert(elapsed - time));

            // The first frame is never dropped, since the first boxes belong to it.
            let must_wait = |state: &mut State| {
                let is_kept =
                    state.latest.as_ref().is_some_and(|&(_, index, _)| index == 0 || !state.drops_frames);
                is_kept && !state.has_no_reader
            };
            let mut state =
                self.shared.changed.wait_while(self.shared.lock(), must_wait).expect("no holder panics");
            if state.has_no_reader {
                break;
            }
            if state.first.is_none() {
                (state.drops_frames, state.first) = (!is_recording, Some(info));
            }
            state.latest = Some((image, self.count, time));
            self.count += 1;
            self.shared.changed.notify_all();
        }
        Ok(())
    }
}
