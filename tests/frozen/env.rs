use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foveate::env::arcade::{Arcade, Local, Order};
use foveate::env::ball::{Ball, Motion};
use foveate::env::bandit::{self, Pulls};
use foveate::env::boxes::{Rect, many, single};
use foveate::env::catch::{self, Catch};
use foveate::env::exploration::{Exploration, draw};
use foveate::env::folder::{ImageFolder, centred};
use foveate::env::footage::{self, Background, Object, Scene, Take};
use foveate::env::forage::{Forage, avoid_walls};
use foveate::env::game::{Coding, Game, Script, Spec, Stage, Step, Still};
use foveate::env::gym::{Gym, GymError, GymOptions};
use foveate::env::labelled::{END, Labelled, MAX_DIGITS, Question, Split, likeliest};
use foveate::env::mnist::{Images, MIRRORS, Mnist};
use foveate::env::picture::Picture;
use foveate::env::pose::Pose;
use foveate::env::replay::{Replay, Transition};
use foveate::env::scenes::{DigitScenes, Layout, Puzzle};
use foveate::env::scoring::{Tally, is_hit};
use foveate::env::statistics::Summary;
use foveate::env::stream::{Purpose, Stream, stream};
use foveate::env::svhn::{self, Svhn};
use foveate::env::tabular::{self, Edge, Learnt, Mdp, Method, Practice, Solution, Unsolvable};
use foveate::env::video::{Frame, Recorder, Video, Window};
use foveate::env::world::{Clip, FrameShape, Frames, Point, World};
use foveate::env::{Augment, DataError};

const DOT: FrameShape = FrameShape { channels: 1, height: 1, width: 1 };

fn rng() -> Stream {
    stream(0, Purpose::Test, 0)
}

fn data(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/data").join(name)
}

/// Counts to three, and pays each action's number.
#[derive(Clone)]
struct Counter(u8);

impl Game for Counter {
    fn spec(&self) -> Spec {
        Spec { shape: DOT, coding: Coding::Byte, actions: 2 }
    }

    fn reset(&mut self, _: Stream) -> Step {
        self.0 = 0;
        Step::new(vec![0], 0.0, Stage::First)
    }

    fn step(&mut self, action: usize) -> Step {
        self.0 += 1;
        Step::new(vec![self.0], action as f32, if self.0 == 3 { Stage::Terminal } else { Stage::Middle })
    }
}

#[test]
fn a_game_of_ones_own_plays_into_a_replay() {
    let mut arcade: Box<dyn Arcade> = Box::new(Local::new(Counter(9)));
    let Spec { shape, coding, actions } = arcade.spec();
    let bytes = match coding {
        Coding::Byte => 1,
        Coding::Float => 4,
    };
    assert_eq!((shape.values() * bytes, actions), (arcade.spec().frame_bytes(), 2));

    let mut replay = Replay::new(10, 1, 1, 2).unwrap();
    for order in [Order::Reset(7), Order::Act(0), Order::Act(1), Order::Act(1)] {
        arcade.send(&[(0, order)]).unwrap();
        let steps: Vec<Step> = arcade.receive().unwrap();
        let Step { frame, reward, stage, events, .. } = steps[0].clone();
        assert_eq!((stage.is_last(), events.len()), (frame == [3], 0));
        let action = match order {
            Order::Reset(_) => 0,
            Order::Act(action) => action,
        };
        assert_eq!(reward, action as f32);
        let t = replay.push(&steps).start;
        replay.choose(t, 1);
    }
    let Transition { t, a_t, r_t, next, terminal, .. } = replay.newest().next().unwrap();
    assert_eq!((t, a_t, r_t, terminal, replay.held()), (2, 1, 1.0, true, 4));
    assert!(replay.stack(next).eq([[2], [3]]) && replay.sample(&mut rng()).t < 3);
    let (pushed, ring): (u64, Arc<Vec<u8>>) = replay.save();
    assert_eq!((ring.len(), replay.restore(pushed, ring)), (Replay::footprint(4, 1), Some(())));
    let still: Option<Still> = arcade.still(0).unwrap();
    assert!(still.is_none());
}

#[test]
fn our_games_keep_the_first_contract() {
    let players: [(Box<dyn Game>, Script); 2] =
        [(Box::new(Catch::new(&mut rng())), catch::chase_frame), (Box::new(Forage::new(rng())), avoid_walls)];
    for (mut game, script) in players {
        let (first, mut values) = (game.reset(rng()), Vec::new());
        game.spec().decode(&first.frame, &mut values);
        assert_eq!((values.len(), game.step(script(&first.frame)).stage), (first.frame.len(), Stage::Middle));
    }
    assert!(Forage::new(rng()).still().is_some());
    let mut game = Catch::new(&mut rng());
    assert_eq!(
        (game.advance(catch::chase(game.lit())), game.step(1).frame.len()),
        (None, catch::SHAPE.values())
    );
    assert_eq!((catch::baselines(&[], &mut rng())[0].0, catch::ACTIONS, catch::MOVES), ("random", 3, 23));

    let mut options = GymOptions::new("CartPole-v1");
    (options.sticky, options.render) = (0.25, true);
    let _: fn(GymOptions) -> Result<Box<dyn Arcade>, GymError> = |options| Ok(Box::new(Gym::start(options)?));
    let _: fn(GymError) -> bool = |error| error.refused;
}

#[test]
fn data_sets_paint_their_examples() -> Result<(), DataError> {
    let Mnist { train, test } = Mnist::load(&data("mnist"))?;
    let Images { side, labels, .. } = test.clone();
    let mut layout = Layout::new(3 * side);
    (layout.clutter, layout.puzzle, layout.augment) = (1, Puzzle::Sum, Augment::new(1, 0.5));
    let square = FrameShape { channels: 3, height: 8, width: 8 };
    let sets: [(Box<dyn Labelled>, Question); 3] = [
        (Box::new(DigitScenes::new(Mnist { train, test }, layout, 2)), Puzzle::Sum.question()),
        (Box::new(Svhn::load(&data("svhn"), false, 1, Augment::default())?), Question::Number),
        (
            Box::new(ImageFolder::load(&data("images"), square, Augment::default())?),
            Question::Class(vec!["dark".into(), "light".into()]),
        ),
    ];
    for ((set, question), count) in sets.into_iter().zip([labels.len(), 2, 2]) {
        let mut pixels = vec![0.0; set.shape().values()];
        let symbols: Vec<usize> = set.paint(Split::Test, 0, &mut rng(), &mut pixels);
        assert!(
            symbols.len() <= question.slots() && symbols.iter().all(|&symbol| symbol < question.symbols())
        );
        assert!(pixels.iter().any(|&pixel| pixel != 0.0));
        assert_eq!((set.question(), set.count(Split::Test)), (question, count));
    }
    assert_eq!(Question::Number.answer(&[4, 2, END]), "42");
    assert_eq!(Question::digit().decide(&[&[0.25, 0.75]]), ("1".to_owned(), 0.75));
    assert_eq!((Question::Sum.joint(2, 3), likeliest(&[1.0, 2.0]), MAX_DIGITS), (Some(5), 1, 6));
    Mnist::download(&data("mnist"), &MIRRORS[..0])?;

    let picture = Picture::open(&data("images/dark/0.png"))?;
    assert_eq!((picture.size(), picture.fit(square, Picture::GREY).len()), ([12, 10], 192));
    assert_eq!([picture.locate([0.0; 2]), svhn::locate(&picture, [0.0; 2])], [[6.0, 5.0]; 2]);
    assert_eq!((svhn::scene(&picture).len(), centred(255.0)), (svhn::SHAPE.values(), 1.0));
    Ok(())
}

#[test]
fn scenes_and_videos_give_frames_and_boxes() -> Result<(), DataError> {
    let mut script = footage::Script::default();
    (script.object, script.background, script.size) = (Object::Shape, Background::Black, 8.0);
    (script.motions, script.steps) = (vec![Motion::Bounce], 3);
    assert_eq!((script.longest(), script.is_dark(0), Object::Shape.classes().len()), (3, false, 6));
    let take: Take = Scene::new(script, Path::new(""), None)?.take(Split::Train, &mut rng());
    assert!(matches!(&take.frames, Frames::Pixels(pixels) if pixels.len() == take.count() * 576));
    let clip: Clip = Ball::new(Motion::Static).clip(&mut rng());
    let start: Point = clip.path[0];
    assert_eq!(Take::of(clip, 2.0).paths[0][0], Pose::square(start, 2.0));

    let mut video = Video::open(&data("images/dark"))?;
    assert_eq!((video.pictures().len(), video.truths().len()), (4, 0));
    let mut frame: Frame = video.read()?.unwrap();
    let pose = Pose { centre: [6.0, 5.0], size: [4.0, 4.0], angle: 0.0 };
    let window: Window = frame.around(pose, 1.0, 2.0, 1);
    assert_eq!((window.leave(window.enter(pose)), window.pixels.len()), (pose, window.shape.values()));
    assert_eq!(frame.fitted(DOT).shape, DOT);
    frame.outline(pose.seen_from([1.0; 2], 1.0).bounds().unwrap());
    let _: fn(&Video, &Path, [usize; 2]) -> Result<Recorder, DataError> = Video::record;
    let _: fn(&mut Recorder, &Frame) -> Result<(), DataError> = Recorder::write;
    Ok(())
}

#[test]
fn boxes_and_gazes_are_scored() {
    let rect: Rect = Rect::around(&[[0.0, 0.0], [2.0, 4.0]]).unwrap();
    let pose = Pose::from(rect);
    assert_eq!((rect.values(), pose.overlap(pose), pose.distance(pose)), ([0.0, 0.0, 2.0, 4.0], 1.0, 0.0));
    let one: single::Scores = single::score(&[Some(rect)], &[Rect::new(rect.values())]).unwrap();
    let video = BTreeMap::from([(1, many::Frame::from([(7, rect)]))]);
    let several: many::Scores = many::score(&video, &video).unwrap();
    assert_eq!([one.precision, one.mean_overlap, several.mota, several.idf1], [1.0; 4]);
    assert_eq!(many::pair_up(&[vec![pose]], &[vec![pose]]), [0]);

    let mut tally = Tally::default();
    tally.add(&[[0.0; 2]; 2], &[[0.0; 2]; 2], 6);
    assert_eq!([tally.tracking_rate(), tally.detection_rate(), tally.mean_distance()], [1.0, 1.0, 0.0]);
    assert!(is_hit([0.0; 2], [0.0; 2], 6) && Summary::of(&[1.0, 3.0]).unwrap().iqm == 2.0);
}

#[test]
fn tabular_problems_are_solved() -> Result<(), Unsolvable> {
    let mdp = Mdp::new(0.9, Some(0), &[Edge { from: 0, action: 0, to: 1, probability: 1.0, reward: 2.0 }])?;
    let planned: Solution = mdp.value_iteration()?;
    let mut practice = Practice::default();
    (practice.episodes, practice.exploration) = (10, Exploration::GREEDY);
    let learnt: Learnt = mdp.learn(Method::Sarsa, practice);
    assert_eq!([planned.values[0], learnt.solution.values[0], learnt.greedy_return], [2.0; 3]);
    assert!(tabular::NAMES.iter().all(|name| Mdp::named(name).is_some()) && tabular::MAX_STATES > 0);
    let pulls: Pulls = bandit::reinforce(2, 0.1, true, 0);
    assert_eq!((pulls.rewards.len(), pulls.chances.len()), (2, bandit::ARMS.len()));
    let greedy = Exploration::Softmax(0.0);
    assert_eq!(
        [greedy.choose(&[0.0, 1.0], &mut rng()), draw(greedy.chances(&[0.0, 1.0]), &mut rng())],
        [1; 2]
    );
    Ok(())
}
