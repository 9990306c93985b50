//! Dynamic lookahead: how soon a region can next be heard in another.
//!
//! A node is *rim* if another region can hear it during this epoch. It sends only after an event of its own, and then
//! no sooner than that kind of event's lead. Any other event, here or elsewhere, can reach it only by a new signal, and
//! a new signal causes nothing before it has ended.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::event::Slot;
use crate::kernel::time::{Duration, Time};
use crate::stack::mac::Leads;

pub(super) struct Promises {
    pub leads: Leads,
    dynamic: bool,
    /// By slot. Empty if there is no rim.
    rim: Vec<bool>,
    /// For each pending event that touches the rim: the earliest onset that it can cause, and its own time.
    bounds: BinaryHeap<Reverse<(Time, Time)>>,
}

impl Promises {
    pub fn new(leads: Leads, dynamic: bool) -> Promises {
        Promises { leads, dynamic, rim: Vec::new(), bounds: BinaryHeap::new() }
    }

    /// Starts an epoch. The caller then reports every pending event again.
    pub fn reset(&mut self, rim: Vec<bool>) {
        self.rim = rim;
        self.bounds.clear();
    }

    pub fn has_rim(&self) -> bool {
        !self.rim.is_empty()
    }

    #[inline]
    pub fn is_rim(&self, slot: Slot) -> bool {
        self.rim.get(slot as usize).is_some_and(|rim| *rim)
    }

    /// Notes an event at `time`, if it touches the rim.
    #[inline]
    pub fn expect(&mut self, touches_rim: bool, time: Time, lead: Duration) {
        if touches_rim && self.dynamic {
            self.bounds.push(Reverse((time + lead, time)));
        }
    }

    pub fn promise(&mut self, queued: Time, unseen: Time) -> Time {
        if !self.dynamic {
            return queued.min(unseen) + self.leads.least;
        }
        while self.bounds.peek().is_some_and(|Reverse((_, time))| *time < queued) {
            self.bounds.pop();
        }
        let by_new_signal = queued.min(unseen) + self.leads.onset;
        self.bounds.peek().map_or(by_new_signal, |Reverse((bound, _))| by_new_signal.min(*bound))
    }
}
