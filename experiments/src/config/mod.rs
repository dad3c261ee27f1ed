//! Configs: a preset or a TOML file, with overrides. The keys belong to the tasks, and this module knows none of them.

mod checked;
mod layers;
mod load;
mod overrides;
mod presets;
mod reference;
mod suggest;

pub use checked::Config;
pub(crate) use checked::Difference;
pub(crate) use overrides::Override;
pub use presets::{find_preset, presets};
pub use reference::{annotated_preset, key_reference};

pub use crate::tasks::Preset;

#[cfg(test)]
mod tests {
    use crate::config::{Config, presets};
    use crate::work::Work;

    fn training(preset: &str, changes: &[&str]) -> Work {
        Config::load(preset, changes).unwrap().training_work()
    }

    #[test]
    fn the_estimate_matches_cases_worked_by_hand() {
        // 108 × 128 + 256 × 256 + 512 × 1,024 for each step, and three passes over 16 × 24 steps.
        let update = Work { multiply_adds: 603_648.0 * 3.0 * 16.0 * 24.0, launches: 35.0, ..Work::default() };
        assert_eq!(training("track", &["env.max_steps=24", "train.episodes=160"]), update * 10.0);
        // Maps of 13×13 and 6×6, and two steps of four games for each update.
        let pong = f64::from(13 * 13 * 32 * 108 + 6 * 6 * 32 * 288 + 6 * 6 * 32 * 256);
        let update = Work {
            multiply_adds: pong * (4.0 * 32.0 + 8.0),
            launches: 5.0,
            replayed_launches: 50.0,
            read_backs: 2.0,
        };
        assert_eq!(training("pong", &["train.steps=800000"]), update * 100_000.0);
    }

    #[test]
    fn a_gpu_pays_only_for_long_jobs_with_large_products() {
        let pays = |work: Work, cores| work.seconds_on_gpu() < work.seconds_on_cpu(cores);
        assert!(pays(training("mnist", &[]), 2) && pays(training("megapixel", &[]), 64));
        assert!(!pays(training("mnist", &["train.episodes=1280"]), 2));
        assert!(!pays(training("catch-dqn", &[]), 2));
        assert!(!pays(Config::load("mnist", &[""; 0]).unwrap().evaluation_work(), 2));
    }

    #[test]
    fn every_preset_has_some_work() {
        for (_, preset) in presets().filter(|&(task, _)| task != "own") {
            let work = training(preset.name, &[]);
            assert!(
                work.multiply_adds > 1e6 && work.seconds_on_gpu().is_finite(),
                "{}: {work:?}",
                preset.name
            );
        }
    }
}
