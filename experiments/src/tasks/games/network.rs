//! Fits a network that sees whole observations to an environment.

use anyhow::Result;
use burn::prelude::*;
use foveate_env::games::EnvSpec;
use foveate_models::encoder::{ConvSpec, conv_shapes};
use foveate_models::networks::FeedForwardConfig;

use super::config::NetworkConfig;
use crate::error::bad_input;
use crate::tasks::footprint::require_memory;
use crate::train::require_buffer;

/// A network from `channels` planes of an observation's size to a value for each action. It will take a `batch` at once.
pub(crate) fn feed_forward(
    config: &NetworkConfig,
    spec: EnvSpec,
    channels: usize,
    batch: usize,
    device: &Device,
) -> Result<FeedForwardConfig> {
    let [_, height, width] = spec.obs_shape.dimensions();
    let convolutions = match (&config.convolutions, convolutions_for(height.min(width))) {
        (Some(own), _) => own.clone(),
        (None, layers) if config.covers_edges => covering(layers, [height, width]),
        (None, layers) => layers,
    };
    let input = [channels, height, width];
    let network = FeedForwardConfig::new(input, &convolutions, &config.hidden, spec.action_space.outputs());
    require_fit(&network, batch, device)?;
    Ok(network)
}

pub(crate) fn log_network(spec: EnvSpec, FeedForwardConfig { convolutions, hidden, .. }: &FeedForwardConfig) {
    let [channels, height, width] = spec.obs_shape.dimensions();
    let observations = match spec.shows_pictures() {
        true => format!("pictures of {channels}×{height}×{width}"),
        false => format!("vectors of {} values", spec.obs_shape.values()),
    };
    tracing::info!(
        "observations are {observations}, and the network has convolutions {convolutions:?} and hidden layers {hidden:?}"
    );
    if convolutions.is_empty() && !convolutions_for(height.min(width)).is_empty() {
        tracing::warn!(
            "pictures are hard to learn without convolutions: `model.convolutions=auto` chooses some"
        );
    }
}

/// What `auto` means for pictures with this shorter side. Saved runs rely on it, so it must stay as it is.
fn convolutions_for(side: usize) -> Vec<ConvSpec> {
    const MAX_MAP_SIDE: usize = 12;
    let (mut layers, mut map_side) = match side {
        ..8 => return Vec::new(),
        8..16 => return vec![[16, 3, 1]],
        16..48 => (vec![[16, 4, 2]], side / 2 - 1),
        48.. => (vec![[16, 8, 4]], side / 4 - 1),
    };
    while layers.len() < 2 || map_side > MAX_MAP_SIDE {
        layers.push([32, 4, 2]);
        map_side = map_side / 2 - 1;
    }
    layers
}

/// Narrows each layer's side by less than its stride, so that its last step ends at the map's edge.
///
/// Where no side does that along both axes, it takes the one that leaves out the least.
fn covering(mut layers: Vec<ConvSpec>, mut map: [usize; 2]) -> Vec<ConvSpec> {
    for [_, side, stride] in &mut layers {
        let left_out = |side: &usize| map.iter().map(|length| (length - side) % *stride).sum::<usize>();
        *side = (*side + 1 - *stride..=*side).rev().min_by_key(left_out).expect("a stride is at least 1");
        map = map.map(|length| (length - *side) / *stride + 1);
    }
    layers
}

/// Refuses a network that does not fit the environment's frames, or the memory.
fn require_fit(network: &FeedForwardConfig, batch: usize, device: &Device) -> Result<()> {
    let [_, height, width] = network.shape;
    let outputs = conv_shapes(network.shape, &network.convolutions).ok_or_else(|| {
        bad_input!("`model.convolutions` do not fit frames of {height}×{width}; `[]` leaves them out")
    })?;
    let maps: Vec<[usize; 3]> = std::iter::once(network.shape).chain(outputs).collect();
    let mut widths: Vec<usize> = maps.iter().map(|map| map.iter().product()).collect();
    widths.extend(network.hidden.iter().chain([&network.outputs]));

    let conv_weights = maps
        .iter()
        .zip(&network.convolutions)
        .map(|(map, [filters, kernel, _])| map[0] * filters * kernel * kernel);
    let linear_weights = widths[maps.len() - 1..].windows(2).map(|pair| pair[0] * pair[1]);
    let weights: usize = conv_weights.chain(linear_weights).sum();
    require_memory("`model`, with its copies for training,", 5 * weights)?;
    require_memory("`train.batch` with this model", 3 * batch * widths.iter().sum::<usize>())?;
    require_buffer(widths.iter().fold(weights, |largest, width| largest.max(batch * width)), device)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_chosen_convolutions_fit_every_side_and_leave_a_small_map() {
        for side in 8..=1024 {
            let maps = conv_shapes([1, side, side], &convolutions_for(side)).unwrap();
            assert!((1..=13).contains(&maps.last().unwrap()[1]), "{side}: {maps:?}");
        }
        for side in 8..=1024 {
            let layers = covering(convolutions_for(side), [side; 2]);
            let [.., last] = *conv_shapes([1, side, side], &layers).unwrap().last().unwrap();
            let read =
                layers.iter().rev().fold(last, |cells, [_, kernel, stride]| (cells - 1) * stride + kernel);
            assert!(read == side && last <= 14, "{side}: {layers:?}");
        }
        assert!(convolutions_for(7).is_empty());
        assert_eq!(convolutions_for(10), [[16, 3, 1]]);
        assert_eq!(convolutions_for(24), [[16, 4, 2], [32, 4, 2]]);
        assert_eq!(convolutions_for(84), [[16, 8, 4], [32, 4, 2]]);
        assert_eq!(convolutions_for(160), [[16, 8, 4], [32, 4, 2], [32, 4, 2]]);
    }
}
