//! Lamport's logical clock, and the total order of requests that it gives.

use crate::NodeId;

/// Compared left to right. The smaller is older, and wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Stamp {
    pub time: u64,
    pub node: NodeId,
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Clock(u64);

impl Clock {
    pub fn time(self) -> u64 {
        self.0
    }

    /// Later than everything that was stamped or witnessed here.
    pub fn stamp(&mut self, node: NodeId) -> Stamp {
        self.0 += 1;
        Stamp { time: self.0, node }
    }

    pub fn witness(&mut self, time: u64) {
        self.0 = self.0.max(time);
    }
}
