//! foveate trains agents that choose where to look, on any GPU or on the CPU.
//!
//! ```no_run
//! use foveate::experiments::{Config, Run, Setup, device::DeviceChoice};
//!
//! let config = Config::load("track", &["env.motion=variable"])?;
//! let outcome = Run::train("runs/variable".as_ref(), &config, 0, &Setup::new(DeviceChoice::Auto)?)?;
//! println!("{}", outcome.eval.table());
//! # anyhow::Ok(())
//! ```

pub use foveate_env as env;
pub use foveate_experiments as experiments;
pub use foveate_models as models;
