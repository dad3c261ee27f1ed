//! Plays one episode.

use anyhow::Result;
use foveate_env::clips::{Episode, Truth, Whereabouts};
use foveate_env::data::video::Frame;
use foveate_env::geometry::ViewChange;
use foveate_env::rng::KeyedRng;
use rand::RngExt;
use rand::distr::weighted::WeightedIndex;

use super::rollout::Rollout;
use super::teacher::{self, ON_OBJECT, overlap};
use crate::tracker::{Action, Look, Observation, Tracking, Verdict};
use crate::train::Stats;

/// A guess that claims nothing earns this share of its overlap.
const GUESS_SHARE: f32 = 0.5;

/// Who acts.
pub(super) enum Player {
    Teacher,
    /// The policy's likeliest actions.
    Greedy,
    Sampling(Box<KeyedRng>),
}

#[derive(Default)]
pub(super) struct Played {
    /// Without advantages and returns.
    pub(super) rollout: Rollout,
    pub(super) rewards: Vec<f32>,
    pub(super) stats: Stats,
}

/// A wrong claim costs the `penalty`. `watch` is shown each frame.
pub(super) fn play(
    tracking: Tracking,
    episode: &Episode,
    steps: usize,
    mut player: Player,
    penalty: f32,
    mut watch: impl FnMut(&Frame, Observation, Truth),
) -> Result<Played> {
    let config = &tracking.agent.config;
    let mut tracks = [tracking.start(&episode.first.0, episode.first.1)];
    let Played { mut rollout, mut rewards, mut stats } = Played::default();
    let prices = Look::prices(config.params.pixel_price);
    // Of the last box, and of the last that the network drew. A given box counts as a typical drawn one.
    let [mut last_overlap, mut drawn_overlap] = [1.0, 0.9];
    for time in 1..=steps + 1 {
        let (frame, truth) = episode.frame(time)?;
        let glance = tracking.advance(&frame, ViewChange::NONE, &mut tracks);
        let finds = Look::ALL.map(|look| match look {
            Look::Peek => teacher::keeps(tracks[0].peek(&frame).bbox, drawn_overlap, truth),
            _ => teacher::finds(tracks[0].region(config, look), config.network.span, truth).into(),
        });
        if time > 1 {
            rollout.finds.extend(finds);
        }
        if time > steps {
            break;
        }
        if let Player::Teacher = player {
            tracks[0].set_look(teacher::best_look(finds));
        }

        let proposal = tracking.propose(&frame, glance, &mut tracks).remove(0);
        let (options, verdict) = (&proposal.options, &proposal.verdict);
        rollout.cues.extend(&options.cues);
        rollout.context.extend(options.context);
        rollout.offered.extend(options.offered);
        rollout.prices.extend(prices);
        let (option, trusts) = teacher::label(options, truth, &mut rollout);
        let is_in_view = truth.whereabouts == Whereabouts::InView;
        rollout.hints.extend([
            last_overlap,
            overlap(options.boxes[option], truth),
            truth.visibility,
            is_in_view.into(),
        ]);

        let action = match &mut player {
            Player::Teacher => Action { option, trusts, next_look: Look::Usual },
            Player::Greedy => verdict.best_action(),
            Player::Sampling(rng) => sample(verdict, rng),
        };
        let taken = [action.option, action.trusts.into(), action.next_look as usize];
        rollout.actions.extend(taken.map(|index| index as f32));
        rollout.log_probs.extend(
            logits(verdict, action.option)
                .iter()
                .zip(taken)
                .map(|(logits, index)| log_softmax(logits)[index]),
        );

        let seen = tracking.act(&mut tracks[0], &proposal, action);
        last_overlap = overlap(seen.bbox, truth);
        if action.option == 0 {
            drawn_overlap = 0.0;
        } else if !proposal.is_peek() {
            drawn_overlap = last_overlap;
        }
        let is_wrong = !seen.status.is_lost() && last_overlap < ON_OBJECT[0];
        let earned = if seen.status.is_lost() { GUESS_SHARE * last_overlap } else { last_overlap };
        let reward = if is_wrong { -penalty } else { earned } - prices[action.next_look as usize];
        rewards.push(reward);
        stats.add("reward", reward.into());
        stats.add("pixels", action.next_look.pixels().into());
        if is_in_view {
            stats.add("overlap", last_overlap.into());
        }
        if !seen.status.is_lost() {
            stats.add("wrong_claims", u8::from(is_wrong).into());
        }
        watch(&frame, seen, truth);
    }
    Ok(Played { rollout, rewards, stats })
}

/// Those of the option to follow, and of the trust and the look once it is `option`.
fn logits(verdict: &Verdict, option: usize) -> [Vec<f32>; 3] {
    [verdict.follow.clone(), vec![0.0, verdict.trust[option]], verdict.looks[option].to_vec()]
}

fn sample(verdict: &Verdict, rng: &mut KeyedRng) -> Action {
    let mut draw = |logits: &[f32]| {
        let weights = WeightedIndex::new(log_softmax(logits).into_iter().map(f32::exp));
        weights.map_or(0, |weights| rng.sample(weights))
    };
    let option = draw(&verdict.follow);
    let [_, trust, looks] = logits(verdict, option);
    Action { option, trusts: draw(&trust) == 1, next_look: Look::ALL[draw(&looks)] }
}

fn log_softmax(logits: &[f32]) -> Vec<f32> {
    let largest = logits.iter().copied().fold(f32::NEG_INFINITY, f32::max);
    let log_total = largest + logits.iter().map(|logit| (logit - largest).exp()).sum::<f32>().ln();
    logits.iter().map(|logit| logit - log_total).collect()
}
