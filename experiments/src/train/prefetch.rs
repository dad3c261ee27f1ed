//! Loads the next batch while this one is trained on.

use std::panic::resume_unwind;
use std::thread::{self, JoinHandle};

/// The batch that is being loaded, with the key that decides all of it.
pub(crate) struct Prefetch<K, T>(Option<(K, JoinHandle<T>)>);

impl<K: Clone + PartialEq + Send + 'static, T: Send + 'static> Prefetch<K, T> {
    pub(crate) fn new() -> Self {
        Self(None)
    }

    /// `load(key)`, which may have been done already. It starts to load `next`.
    pub(crate) fn get(&mut self, key: K, next: Option<K>, load: impl Fn(K) -> T + Send + 'static) -> T {
        let batch = match self.0.take().filter(|(loading, _)| *loading == key) {
            Some((_, thread)) => thread.join().unwrap_or_else(|panic| resume_unwind(panic)),
            None => load(key),
        };
        self.0 = next.map(|next| (next.clone(), thread::spawn(move || load(next))));
        batch
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_batch_that_was_announced_comes_from_another_thread() {
        let own = thread::current().id();
        let load = move |key: u32| (key * 10, thread::current().id() != own);
        let mut prefetch = Prefetch::new();
        assert_eq!(prefetch.get(1, Some(2), load), (10, false));
        assert_eq!(prefetch.get(2, Some(3), load), (20, true));
        assert_eq!(prefetch.get(7, None, load), (70, false));
    }
}
