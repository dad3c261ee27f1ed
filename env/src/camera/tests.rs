use super::cues::Cues;
use super::*;
use crate::games::tests::check_env;
use crate::games::{Action, Env};
use crate::geometry::RotatedBox;
use crate::rng::{Purpose, keyed_rng};

/// Motors that wait two frames, then make half of each change, up to a tenth of a view a frame.
fn motors() -> MotorRanges {
    MotorRanges { delay: [2.0 / RATE; 2], speed: [3.0; 2], inertia: [1.0 / (RATE * 2.0_f32.ln()); 2] }
}

fn head(centre: [f32; 2]) -> Head {
    Head::new(motors(), centre, 1.0, &mut keyed_rng(0, Purpose::Test, 0))
}

#[test]
fn a_head_waits_then_gathers_speed_and_stops_at_the_scenes_edge() {
    let mut head = head([0.5; 2]);
    for (shift, jerk) in [(0.0, 0.0), (0.0, 0.0), (-0.05, 0.05), (-0.075, 0.025), (-0.0875, 0.0125)] {
        let change = head.turn([1.0, 0.0, 0.0]);
        assert!((change.shift[0] - shift).abs() < 1e-5 && (head.jerk() - jerk).abs() < 1e-5, "{change:?}");
    }
    let last = (0..20).map(|_| head.turn([1.0, 0.0, 1.0])).last().unwrap();
    assert_eq!((last.shift, last.zoom), ([0.0; 2], 1.0));
    assert!(head.view().distance(RotatedBox::square([5.0 / 6.0, 0.5], 1.0)) < 1e-6);
}

#[test]
fn a_change_of_view_carries_a_still_object_to_where_the_head_then_sees_it() {
    let mut head = Head::new(motors(), [0.5; 2], 2.0, &mut keyed_rng(0, Purpose::Test, 0));
    let object = RotatedBox::square([0.6, 0.45], 0.1);
    let mut carried = head.in_view(object);
    for _ in 0..9 {
        carried = head.turn([0.4, -0.7, 1.0]).carry(carried, [1.0; 2]);
    }
    assert!(carried.size[0] > 0.31 && carried.iou(head.in_view(object)) > 0.9999, "{carried:?}");
}

#[test]
fn the_game_conforms() {
    let motors = MotorRanges { delay: [0.0, 0.3], speed: [1.0, 4.0], inertia: [0.05, 0.25] };
    let config = CameraConfig { motors, zooming: 0.5, told: 0.5, jerk_price: 30.0, steps: 40 };
    check_env(&mut CameraGame::new(config, Subjects::default()));
}

#[test]
fn only_a_point_that_some_view_could_frame_counts() {
    let framed =
        [[0.58, 0.5], [0.59, 0.5], [0.5, 0.09], [0.5, 0.08]].map(|point| head([0.5; 2]).frames(point));
    assert_eq!(framed, [Some(true), Some(false), Some(false), None]);
}

#[test]
fn tuning_helps_each_script_in_other_episodes_and_both_beat_a_still_head() {
    let config = CameraConfig { motors: motors(), zooming: 0.5, told: 1.0, jerk_price: 15.0, steps: 100 };
    let mut game = CameraGame::new(config, Subjects::default());
    let scripts = Script::all().map(|script| [script.clone(), script.tuned(&game, 40)]);
    let mut earned = |script: Option<&Script>| {
        let mut total = 0.0;
        for episode in 0..60 {
            let (mut script, mut step) = (script.cloned(), game.reset(keyed_rng(1, Purpose::Test, episode)));
            while !step.step_type.is_last() {
                let speeds =
                    script.as_mut().map_or([0.0; 3], |script| script.act(&Cues::decode(&step.observation)));
                step = game.step(&Action::Continuous(speeds.into()));
                total += step.reward / 60.0;
            }
        }
        total
    };
    let still = earned(None);
    for pair in &scripts {
        let [untuned, tuned] = pair.each_ref().map(|script| earned(Some(script)));
        assert!(tuned > untuned && untuned > still + 20.0, "{still}, {untuned}, {tuned}");
    }
}
