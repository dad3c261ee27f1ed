//! A program written against the public API of the first release. Never edit it to follow a change.
//!
//! `cargo semver-checks` finds items that are gone. This also finds those whose types have changed.

#![allow(deprecated, clippy::type_complexity)]

mod env;
mod experiments;
mod models;
