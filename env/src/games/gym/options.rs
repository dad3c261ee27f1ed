//! The options of a Gymnasium environment.

use std::time::Duration;

use serde_json::{Map, Value, json};

/// How to make a Gymnasium environment.
#[derive(Clone, Debug)]
pub struct GymOptions {
    /// The id, as for `gymnasium.make`.
    pub id: String,
    /// Its further arguments.
    pub kwargs: Map<String, Value>,
    /// The probability that an Atari game repeats the last action (sticky actions, Machado et al. 2018).
    pub sticky: f64,
    /// How long to wait for a reply of the worker.
    pub timeout: Duration,
    /// Whether the environment can be rendered.
    pub render: bool,
    /// The format of the runs whose preprocessing it has. See docs/runs.md.
    pub format: u32,
}

impl GymOptions {
    /// No sticky actions, no rendering, and a minute for each reply.
    pub fn new(id: &str) -> Self {
        Self {
            id: id.to_owned(),
            kwargs: Map::new(),
            sticky: 0.0,
            timeout: Duration::from_secs(60),
            render: false,
            format: crate::format::FORMAT,
        }
    }

    /// As the worker takes them.
    #[doc(hidden)]
    pub fn to_json(&self) -> Value {
        let Self { id, kwargs, sticky, render, format, .. } = self;
        json!({ "id": id, "kwargs": kwargs, "sticky": sticky, "render": render, "format": format })
    }
}
