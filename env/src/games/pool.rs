//! Several vector environments as one, so that their processes step at the same time.

use super::env::{RenderFrame, TimeStep};
use super::error::GymError;
use super::spaces::EnvSpec;
use super::vec_env::{EnvCommand, VecEnv};

/// A [`VecEnv`] that deals its instances out among its members in turn.
pub struct VecEnvPool<V> {
    members: Vec<V>,
    /// The member that got each pending command.
    receivers: Vec<usize>,
}

impl<V> VecEnvPool<V> {
    /// The members must be of one environment.
    ///
    /// # Panics
    /// If there is none.
    pub fn new(members: Vec<V>) -> Self {
        assert!(!members.is_empty(), "a pool has a member");
        Self { members, receivers: Vec::new() }
    }
}

impl<V: VecEnv> VecEnv for VecEnvPool<V> {
    fn spec(&self) -> EnvSpec {
        self.members[0].spec()
    }

    fn send(&mut self, commands: &[(usize, EnvCommand)]) -> Result<(), GymError> {
        let size = self.members.len();
        self.receivers = commands.iter().map(|(index, _)| index % size).collect();
        for (number, member) in self.members.iter_mut().enumerate() {
            let own = commands.iter().filter(|(index, _)| index % size == number);
            member.send(&Vec::from_iter(own.map(|(index, command)| (index / size, command.clone()))))?;
        }
        Ok(())
    }

    fn receive(&mut self) -> Result<Vec<TimeStep>, GymError> {
        let replies = self.members.iter_mut().map(|member| Ok(member.receive()?.into_iter()));
        let mut replies = replies.collect::<Result<Vec<_>, _>>()?;
        Ok(self.receivers.drain(..).filter_map(|number| replies[number].next()).collect())
    }

    fn render(&mut self, index: usize) -> Result<Option<RenderFrame>, GymError> {
        let size = self.members.len();
        self.members[index % size].render(index / size)
    }
}
