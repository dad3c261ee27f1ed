//! The public paths of earlier releases. Nothing else in the workspace uses them.

#![allow(missing_docs)]

pub use crate::studies::{bench, compare, optimize, race, score, solve};

#[deprecated = "use `RunResult`"]
pub type Outcome = crate::run::RunResult;

pub mod check {
    pub use crate::studies::check::{TOLERANCE, run, table};

    #[deprecated = "use `studies::check::ParityReport`"]
    pub type Agreement = crate::studies::check::ParityReport;
}

pub mod reproduce {
    pub use crate::studies::reproduce::cost;

    pub mod catch {
        pub use crate::studies::reproduce::catch::{CatchRow as Row, run, table};
    }

    pub mod detection {
        pub use crate::studies::reproduce::detection::{DetectionRow as Row, run, table};
    }

    pub mod papers {
        pub use crate::studies::reproduce::papers::{Errors, Paper, PaperRow as Row, run};
    }

    pub mod scenes {
        pub use crate::studies::reproduce::scenes::{
            ScenesReproduction as Reproduction, ScenesRow as Row, run,
        };
    }

    pub mod tracking {
        pub use crate::studies::reproduce::tracking::{
            ByMotion, TrackingReproduction as Reproduction, TrackingRow as Row, run,
        };
    }
}

pub mod sweep {
    pub use crate::studies::sweep::{Failure, Launcher, Setting, Sweep, SweepRow as Row, grid, run};
}

pub mod tracker {
    pub use crate::inference::{BUILTIN, Detection, TrackOptions, Tracker};

    #[deprecated = "use `inference::TrackSummary`"]
    pub type Tracked = crate::inference::TrackSummary;
}
