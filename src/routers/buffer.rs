//! The packets that wait for a route.

use std::collections::VecDeque;

use crate::routing::{Context, DropCause, Packet, Router};
use crate::{NodeId, Time};

/// First in, first out.
#[derive(Default)]
pub(super) struct Buffer {
    /// With the time since which each has waited.
    waiting: VecDeque<(Time, Packet)>,
}

impl Buffer {
    /// If it is full, the oldest packet makes room.
    pub fn hold<R: Router>(&mut self, ctx: &mut Context<R>, packet: Packet, capacity: u32) {
        self.waiting.push_back((ctx.now(), packet));
        if self.waiting.len() > capacity as usize
            && let Some((_, oldest)) = self.waiting.pop_front()
        {
            ctx.discard(oldest, DropCause::Buffer);
        }
    }

    pub fn holds(&self, destination: NodeId) -> bool {
        self.waiting.iter().any(|(_, packet)| packet.destination() == destination)
    }

    pub fn take(&mut self, destination: NodeId) -> Vec<Packet> {
        if !self.holds(destination) {
            return Vec::new();
        }
        let all = std::mem::take(&mut self.waiting).into_iter();
        let (taken, kept): (VecDeque<_>, _) = all.partition(|(_, packet)| packet.destination() == destination);
        self.waiting = kept;
        taken.into_iter().map(|(_, packet)| packet).collect()
    }
}
