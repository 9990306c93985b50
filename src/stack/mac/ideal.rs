//! The network that the papers assume: a unit disk, no collisions, FIFO links with a seeded delay, and instant
//! notices of links coming and going. A frame in flight when its link breaks is lost, and its sender is told.

use std::collections::VecDeque;

use super::Failure;
use super::frame::{DATA_OVERHEAD, LLC_BYTES, count_frame};
use crate::faults::Effect;
use crate::id::{NodeId, Purpose};
use crate::kernel::random::Random;
use crate::kernel::time::{Duration, Time};
use crate::observe::Counter;
use crate::options::Invalid;
use crate::stack::env::{Env, Owner, Parcel};
use crate::stack::packet::Packet;

crate::options! {
    #[derive(Copy)]
    pub(crate) struct IdealOptions {
        /// The least time that a hop takes. It is the lookahead.
        min_delay: Duration = Duration::from_millis(2) => Duration::from_micros(1)..=Duration::from_secs(3600);
        /// The greatest; delays are uniform in between. Default: five times the least.
        max_delay: Option<Duration> = None;
    }
}

impl IdealOptions {
    pub fn resolve(&mut self) -> Result<(), Invalid> {
        let max_delay = *self.max_delay.get_or_insert(self.min_delay * 5);
        Invalid::unless(max_delay >= self.min_delay, "max_delay", format!("it is below min_delay, {}", self.min_delay))
    }
}

struct Peer {
    id: NodeId,
    /// Since when its frames have reached this node.
    heard_since: Option<Time>,
    reached: bool,
    last_arrival: Time,
}

impl Peer {
    fn is_linked(&self) -> bool {
        self.reached && self.heard_since.is_some()
    }
}

/// A unicast packet, kept until it has arrived or its failure has been reported.
struct InFlight {
    next_hop: NodeId,
    packet: Packet,
    arrival: Time,
    fails: bool,
}

/// What the faults on a link do to one frame.
#[derive(Default)]
struct Mishap {
    lost: bool,
    unacknowledged: bool,
    delay: Duration,
    doubled: bool,
}

pub(crate) struct Ideal {
    options: IdealOptions,
    /// Sorted.
    peers: Vec<Peer>,
    in_flight: VecDeque<InFlight>,
    random: Random,
}

impl Ideal {
    pub fn new(env: &Env, options: &IdealOptions) -> Ideal {
        Ideal { options: *options, peers: Vec::new(), in_flight: VecDeque::new(), random: env.stream(Purpose::Mac) }
    }

    fn place(&self, peer: NodeId) -> Result<usize, usize> {
        self.peers.binary_search_by_key(&peer, |peer| peer.id)
    }

    /// Whether frames pass both ways.
    pub fn is_linked(&self, peer: NodeId) -> bool {
        self.place(peer).is_ok_and(|place| self.peers[place].is_linked())
    }

    pub fn set_link(&mut self, now: Time, id: NodeId, reached: bool, heard: bool) {
        let place = self.place(id).unwrap_or_else(|place| {
            self.peers.insert(place, Peer { id, heard_since: None, reached, last_arrival: now });
            place
        });
        let peer = &mut self.peers[place];
        (peer.reached, peer.heard_since) = (reached, heard.then(|| peer.heard_since.unwrap_or(now)));
        if !reached && !heard {
            self.peers.remove(place);
        }
    }

    /// Whether the link held throughout the parcel's flight.
    pub fn accepts(&self, env: &mut Env, parcel: &Parcel) -> bool {
        let since = self.place(parcel.from).ok().and_then(|place| self.peers[place].heard_since);
        let held = since.is_some_and(|since| Some(since) <= parcel.on_air_since);
        if held {
            env.radio.add_time_receiving(size_and_airtime(env, &parcel.packet, parcel.to).1);
        } else {
            blame_cuts(env, parcel.from, env.me);
        }
        held
    }

    pub fn send(&mut self, env: &mut Env, mut packet: Packet, next_hop: NodeId) {
        while self.in_flight.front().is_some_and(|first| first.arrival < env.now && !first.fails) {
            self.in_flight.pop_front();
        }
        if !env.radio.is_off() {
            let (bytes, airtime) = size_and_airtime(env, &packet, next_hop);
            env.ledger.time_sending += airtime;
            count_frame(env, "data", next_hop, bytes);
        }
        if next_hop == NodeId::BROADCAST || env.config.overhears() && !packet.is_link_frame() {
            for place in 0..self.peers.len() {
                if self.peers[place].reached && self.peers[place].id != next_hop {
                    self.launch(env, place, &packet, next_hop);
                }
            }
        }
        if next_hop == NodeId::BROADCAST {
            return;
        }
        let (arrival, fails) = match self.place(next_hop) {
            Ok(place) if self.peers[place].is_linked() => {
                let (arrival, mishap) = self.launch(env, place, &packet, next_hop);
                // The packet travels on, so whatever the router makes of the failure is a second copy.
                packet.is_duplicate |= mishap.unacknowledged && !mishap.lost;
                (arrival, mishap.lost || mishap.unacknowledged)
            }
            _ => {
                blame_cuts(env, env.me, next_hop);
                (env.now + self.options.min_delay, true)
            }
        };
        if fails {
            env.wake(Owner::Mac, arrival);
        }
        self.in_flight.push_back(InFlight { next_hop, packet, arrival, fails });
    }

    /// Sends one peer its copy. Returns when that ends, and what befalls it.
    fn launch(&mut self, env: &mut Env, place: usize, packet: &Packet, to: NodeId) -> (Time, Mishap) {
        let IdealOptions { min_delay, max_delay } = self.options;
        let hop = self.random.between(min_delay, max_delay.unwrap_or(min_delay));
        let peer = &mut self.peers[place];
        peer.last_arrival = peer.last_arrival.max(env.now + hop);
        let (id, in_order) = (peer.id, peer.last_arrival);
        let mishap = self.mishap(env, id, packet, to);
        let arrival = in_order + mishap.delay;
        let copies = if mishap.lost { 0 } else { 1 + u32::from(mishap.doubled) };
        for copy in 0..copies {
            let mut parcel = Parcel { from: env.me, to, on_air_since: Some(env.now), packet: packet.clone() };
            parcel.packet.is_duplicate |= copy > 0;
            env.post(id, arrival + hop * copy, parcel);
        }
        (arrival, mishap)
    }

    fn mishap(&mut self, env: &mut Env, peer: NodeId, packet: &Packet, to: NodeId) -> Mishap {
        let mut mishap = Mishap::default();
        if env.config.faults.on_links.is_empty() {
            return mishap;
        }
        let datagram = !packet.is_link_frame();
        // A link has no gaps: what follows a frame that will fail is never sent.
        mishap.lost = !datagram && self.in_flight.iter().any(|earlier| earlier.fails && earlier.next_hop == peer);
        for fault in env.config.faults.on_link(env.me, peer, env.now) {
            match fault.effect {
                Effect::Loss { rate, acks_only } if (!acks_only || to == peer) && self.random.chance(rate) => {
                    // As on a radio, either the frame or its acknowledgement may be what is lost.
                    let ack = to == peer && (acks_only || self.random.chance(0.5));
                    // A copy makes no more copies, or each salvage would double the packet.
                    if ack && datagram && packet.is_duplicate {
                        continue;
                    }
                    *(if ack { &mut mishap.unacknowledged } else { &mut mishap.lost }) = true;
                }
                Effect::Delay { rate, most } if datagram && self.random.chance(rate) => {
                    mishap.delay += self.random.jitter(most);
                }
                Effect::Duplicate { rate } if datagram && !packet.is_duplicate && self.random.chance(rate) => {
                    mishap.doubled = true
                }
                _ => continue,
            }
            env.recorder.hit(fault.id);
        }
        mishap
    }

    pub fn timer(&mut self, env: &mut Env) -> Option<Failure> {
        let place = self.in_flight.iter().position(|sent| sent.fails && sent.arrival <= env.now)?;
        env.recorder.add(Counter::Failures, 1);
        self.in_flight.remove(place).map(|InFlight { next_hop, packet, .. }| Failure { next_hop, packet })
    }

    /// A packet that was reclaimed in flight over a working link still arrives.
    pub fn reclaim(&mut self, now: Time, select: impl Fn(NodeId, &Packet) -> bool) -> Vec<Packet> {
        self.forget_arrived(now);
        let all = std::mem::take(&mut self.in_flight).into_iter();
        let (taken, kept): (VecDeque<_>, _) = all.partition(|sent| select(sent.next_hop, &sent.packet));
        self.in_flight = kept;
        taken.into_iter().map(|sent| sent.packet).collect()
    }

    pub fn forget_arrived(&mut self, now: Time) {
        self.in_flight.retain(|sent| sent.fails || sent.arrival >= now);
    }
}

/// What the packet would be on a radio. It costs the energy, though not the time.
fn size_and_airtime(env: &Env, packet: &Packet, to: NodeId) -> (u32, Duration) {
    let (phy, bytes) = (&env.config.phy, packet.bytes().saturating_add(LLC_BYTES + DATA_OVERHEAD));
    (bytes, phy.airtime(bytes, if to == NodeId::BROADCAST { phy.basic_rate } else { phy.data_rate }))
}

fn blame_cuts(env: &mut Env, from: NodeId, to: NodeId) {
    for cut in env.config.faults.cuts(from, to, env.now) {
        env.recorder.hit(cut);
    }
}
