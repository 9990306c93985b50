//! What CSMA and MACA share: a queue, a doubling backoff window, and data frames that nobody acknowledges.
//!
//! Whether to send is decided only when the timer expires, which is after all the ends and onsets of that instant.

use super::frame::{Format, Frame, Kind, Part};
use super::queue::{Queue, Waiting};
use crate::id::{NodeId, Purpose};
use crate::kernel::random::Random;
use crate::kernel::time::{Duration, Time};
use crate::observe::{DropCause, Latency};
use crate::options::Invalid;
use crate::stack::env::{Env, Output};
use crate::stack::packet::Packet;

const LONGEST_WAIT: Duration = Duration::from_secs(10);

crate::options! {
    #[derive(Copy)]
    pub(crate) struct StationOptions {
        /// A backoff is uniform in a window, which starts at this size and doubles each time.
        min_backoff: Duration = Duration::from_micros(20) => Duration::from_micros(1)..=LONGEST_WAIT;
        /// The largest window.
        max_backoff: Duration = Duration::from_micros(320) => ..=LONGEST_WAIT;
        /// The wait after each data frame.
        rest: Duration = Duration::from_micros(20) => ..=LONGEST_WAIT;
        /// Adds up to this much to each rest. Without it, two busy stations that collide once stay in step.
        rest_jitter: Duration = Duration::ZERO => ..=LONGEST_WAIT;
        /// Data packets that may wait. As many routing packets may wait ahead of them.
        queue: u32 = 50 => 1..=100_000;
    }
}

impl StationOptions {
    pub fn validate(&mut self) -> Result<(), Invalid> {
        let problem = format!("it is below min_backoff, {}; raise it or lower min_backoff", self.min_backoff);
        Invalid::unless(self.min_backoff <= self.max_backoff, "max_backoff", problem)
    }
}

/// The packet whose turn it is.
pub(super) struct Current {
    pub packet: Packet,
    pub next_hop: NodeId,
    pub attempts: u32,
}

pub(super) struct Station {
    options: StationOptions,
    queue: Queue,
    pub current: Option<Current>,
    window: Duration,
    /// When the timer expires. Any other wake-up is stale.
    deadline: Time,
    random: Random,
}

impl Station {
    pub fn new(env: &Env, options: StationOptions) -> Station {
        let (window, random) = (options.min_backoff, env.stream(Purpose::Mac));
        Station { options, queue: Queue::default(), current: None, window, deadline: Time::NEVER, random }
    }

    pub fn send(&mut self, env: &mut Env, packet: Packet, next_hop: NodeId) {
        match self.queue.push(Waiting { packet, next_hop, since: env.now }, self.options.queue) {
            Ok(()) => self.resume(env),
            Err(packet) => env.discard(packet, DropCause::Queue),
        }
    }

    pub fn reclaim(&mut self, select: impl Fn(NodeId, &Packet) -> bool) -> Vec<Packet> {
        let current = self.current.take_if(|current| select(current.next_hop, &current.packet));
        let mut taken = Vec::from_iter(current.map(|current| current.packet));
        self.queue.reclaim(select, &mut taken);
        taken
    }

    /// Starts the timer, unless it runs or the radio cannot send yet.
    pub fn resume(&mut self, env: &mut Env) {
        if self.deadline == Time::NEVER && !env.radio.is_deaf() && self.next_hop().is_some() {
            self.wake(env, env.now);
        }
    }

    /// No frame goes on air sooner than SIFS after its cause. The leads rest on that.
    pub fn wake(&mut self, env: &mut Env, at: Time) {
        let phy = &env.config.phy;
        self.deadline = at.max(env.now + (phy.sifs - phy.turnaround));
        env.outputs.push(Output::MacTimer { at: self.deadline, lead: phy.slot });
    }

    pub fn expires(&mut self, now: Time) -> bool {
        let due = self.deadline == now;
        if due {
            self.deadline = Time::NEVER;
        }
        due
    }

    pub fn back_off(&mut self, env: &mut Env, from: Time) {
        let wait = self.random.jitter(self.window);
        self.window = (self.window * 2).min(self.options.max_backoff);
        self.wake(env, from + wait);
    }

    pub fn rest(&mut self, env: &mut Env) {
        let wait = self.options.rest + self.random.jitter(self.options.rest_jitter);
        self.wake(env, env.now + wait);
    }

    /// That of the packet which would be sent next.
    pub fn next_hop(&self) -> Option<NodeId> {
        self.current.as_ref().map(|current| current.next_hop).or(self.queue.next_hop())
    }

    /// Gives the next packet its turn, unless one has it.
    pub fn take_turn(&mut self, env: &mut Env, on_air: Time) -> Option<&mut Current> {
        if self.current.is_none() {
            let Waiting { packet, next_hop, since } = self.queue.pop()?;
            env.recorder.time(Latency::Access, on_air - since);
            self.current = Some(Current { packet, next_hop, attempts: 0 });
        }
        self.current.as_mut()
    }

    /// Ends the current packet's turn.
    pub fn finish(&mut self) -> Option<Current> {
        (self.window, self.deadline) = (self.options.min_backoff, Time::NEVER);
        self.current.take()
    }

    pub fn send_data(&mut self, env: &mut Env, format: Format, on_air: Time) {
        self.take_turn(env, on_air);
        let (Some(Current { packet, next_hop, .. }), phy) = (self.finish(), &env.config.phy) else { return };
        let rate = if next_hop == NodeId::BROADCAST { phy.basic_rate } else { phy.data_rate };
        // Nobody will know if it is lost, so this is its fate unless it has a later one.
        packet.presume_lost(env.now, DropCause::Unheard);
        let kind = Kind::Data { part: Part::WHOLE, packet };
        Frame { from: env.me, to: next_hop, reserves: Duration::ZERO, rate, format, kind }.transmit(env, on_air);
    }
}

/// The packet of a decoded data frame, which has now escaped the fate that its sender presumed.
pub(super) fn accept(frame: &Frame, now: Time) -> Option<&Packet> {
    // Dated before any drop that this node may name at once.
    frame.packet().inspect(|packet| packet.presume_lost(now - Duration::from_nanos(1), DropCause::NodeDown))
}
