//! A region's events, and their total order.

use super::medium::{Signal, TransmissionId};
use crate::id::NodeId;
use crate::kernel::Stamp;
use crate::kernel::time::Time;
use crate::stack::{Owner, Parcel};

/// A node's place in its region's arrays. It changes at every epoch, and never reaches a result.
pub(super) type Slot = u32;

pub(crate) enum Event {
    Status(Slot),
    Link {
        slot: Slot,
        peer: NodeId,
        reached: bool,
        heard: bool,
    },
    End(TransmissionId),
    Onset(TransmissionId),
    /// The onset of a frame from another region.
    Announced(Box<Signal>),
    Parcel(Slot, Box<Parcel>),
    MacTimer(Slot),
    /// `life` tells a timer that was set before a crash.
    Timer {
        slot: Slot,
        life: u16,
        owner: Owner,
        token: u64,
    },
}

impl Event {
    /// The one node that it is for. Frames are for many.
    pub(super) fn slot_mut(&mut self) -> Option<&mut Slot> {
        match self {
            Event::Status(slot)
            | Event::Link { slot, .. }
            | Event::Parcel(slot, _)
            | Event::MacTimer(slot)
            | Event::Timer { slot, .. } => Some(slot),
            Event::End(_) | Event::Onset(_) | Event::Announced(_) => None,
        }
    }
}

/// Events of one instant go in this order, which reaches every result.
#[derive(Clone, Copy)]
pub(super) enum Kind {
    Status,
    /// Before parcels: one that arrives as its link breaks is lost.
    Link,
    /// Before onsets: frames that only touch do not overlap.
    End,
    /// Before the MAC's timers: a backoff that expires as a frame is sensed has lost.
    Onset,
    Parcel,
    MacTimer,
    Timer,
}

const NUMBER_BITS: u32 = 40;
const NODE_BITS: u32 = 21;

impl Kind {
    /// Orders by time, kind, source node and that node's own count. None of them depends on regions or threads.
    #[inline]
    pub fn stamp(self, time: Time, source: NodeId, number: u64) -> Stamp {
        debug_assert!(source.0 >> NODE_BITS == 0 && number >> NUMBER_BITS == 0);
        Stamp { time, order: ((self as u64) << NODE_BITS | u64::from(source.0)) << NUMBER_BITS | number }
    }
}
