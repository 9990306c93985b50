//! A region's nodes, by slot. What every passing frame touches is packed in arrays of its own, in spatial order.

use super::event::Slot;
use crate::faults::Status;
use crate::id::NodeId;
use crate::kernel::prefetch;
use crate::kernel::time::{Duration, Time};
use crate::mobility::{Leg, Track};
use crate::observe::Fingerprint;
use crate::radio::{Exposure, Radio};
use crate::space::{Point, Rect};
use crate::stack::{Config, Ledger, Stack};

/// In this order, so that what most events touch is in one piece.
#[repr(C)]
pub(super) struct Node {
    pub status: Status,
    pub booted: bool,
    pub ledger: Ledger,
    /// None while the node is down.
    pub stack: Option<Stack>,
    track: Track,
    /// The radio's time in each state during the warm-up.
    unmeasured: [Duration; 3],
    /// Used only with reception by bit error rate.
    pub exposure: Exposure,
}

/// A node that is in no region's arrays.
pub(super) struct Loose {
    id: NodeId,
    fingerprint: Fingerprint,
    node: Box<Node>,
    radio: Radio,
    leg: Leg,
}

impl Loose {
    pub fn new(id: NodeId, mut track: Track) -> Loose {
        let leg = track.leg(Time::ZERO);
        let (ledger, unmeasured, exposure) = Default::default();
        let node = Node { ledger, stack: None, status: Status::Up, booted: false, track, unmeasured, exposure };
        Loose { id, fingerprint: Fingerprint::default(), node: Box::new(node), radio: Radio::default(), leg }
    }
}

/// What is left of a node after the run.
#[derive(Clone, Copy)]
pub(crate) struct NodeReport {
    pub id: NodeId,
    pub fingerprint: Fingerprint,
    /// Sending, receiving and idle.
    pub radio_time: [Duration; 3],
}

#[derive(Default)]
pub(super) struct Nodes {
    pub ids: Vec<NodeId>,
    pub fingerprints: Vec<Fingerprint>,
    pub radios: Vec<Radio>,
    /// Each may have ended; it is renewed when it is next used.
    pub legs: Vec<Leg>,
    #[expect(clippy::vec_box, reason = "nodes are large, and are put in another order at every epoch")]
    pub cold: Vec<Box<Node>>,
}

impl Nodes {
    pub fn slots(&self) -> std::ops::Range<Slot> {
        0..self.ids.len() as Slot
    }

    pub fn is_absent(&self, slot: Slot) -> bool {
        self.cold[slot as usize].status == Status::Absent
    }

    #[inline]
    pub fn leg(&mut self, slot: Slot, now: Time) -> &Leg {
        let leg = &mut self.legs[slot as usize];
        if leg.end <= now {
            *leg = self.cold[slot as usize].track.leg(now);
        }
        leg
    }

    #[inline]
    pub fn position(&mut self, slot: Slot, now: Time) -> Point {
        self.leg(slot, now).position(now)
    }

    #[inline]
    pub fn prefetch_slot(&self, slot: Slot) {
        self.prefetch_identity(slot);
        prefetch(&self.radios[slot as usize]);
    }

    /// What any call to the node needs, even one that leaves its stack alone.
    #[inline]
    pub fn prefetch_identity(&self, slot: Slot) {
        prefetch(&self.ids[slot as usize]);
        prefetch(&self.fingerprints[slot as usize]);
        prefetch(&self.cold[slot as usize]);
        prefetch(&self.legs[slot as usize]);
    }

    #[inline]
    pub fn prefetch_stack(&self, slot: Slot) {
        self.prefetch_identity(slot);
        prefetch(&self.cold[slot as usize].ledger);
        prefetch(&self.cold[slot as usize].stack);
    }

    /// The ground that the node will cover.
    pub fn bounds(&mut self, slot: Slot, from: Time, to: Time) -> Rect {
        let leg = self.leg(slot, from);
        if leg.end >= to { leg.bounds(from, to) } else { self.cold[slot as usize].track.bounds(from, to) }
    }

    pub fn push(&mut self, Loose { id, fingerprint, node, radio, leg }: Loose) -> Slot {
        self.ids.push(id);
        self.fingerprints.push(fingerprint);
        self.radios.push(radio);
        self.legs.push(leg);
        self.cold.push(node);
        self.slots().end - 1
    }

    /// The last node takes its slot.
    pub fn swap_remove(&mut self, slot: Slot) -> Loose {
        let slot = slot as usize;
        Loose {
            id: self.ids.swap_remove(slot),
            fingerprint: self.fingerprints.swap_remove(slot),
            node: self.cold.swap_remove(slot),
            radio: self.radios.swap_remove(slot),
            leg: self.legs.swap_remove(slot),
        }
    }

    /// Moves each node to `new_slot[slot]`, in place.
    pub fn permute(&mut self, mut new_slot: Vec<Slot>) {
        for here in 0..new_slot.len() {
            while new_slot[here] as usize != here {
                let there = new_slot[here] as usize;
                self.ids.swap(here, there);
                self.fingerprints.swap(here, there);
                self.radios.swap(here, there);
                self.legs.swap(here, there);
                self.cold.swap(here, there);
                new_slot.swap(here, there);
            }
        }
    }

    fn radio_time(&self, slot: usize, config: &Config, now: Time) -> [Duration; 3] {
        self.cold[slot].ledger.radio_time(&self.radios[slot], config, self.ids[slot], now)
    }

    pub fn end_warm_up(&mut self, config: &Config, now: Time) {
        for slot in 0..self.ids.len() {
            self.cold[slot].unmeasured = self.radio_time(slot, config, now);
        }
    }

    pub fn reports(&self, config: &Config, end: Time) -> Vec<NodeReport> {
        let report = |(slot, node): (usize, &Node)| {
            let total = self.radio_time(slot, config, end);
            let radio_time = std::array::from_fn(|state| total[state] - node.unmeasured[state]);
            NodeReport { id: self.ids[slot], fingerprint: self.fingerprints[slot], radio_time }
        };
        self.cold.iter().map(|node| &**node).enumerate().map(report).collect()
    }
}
