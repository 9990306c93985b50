//! Neighbours, and FIFO links whose two ends agree on every break.
//!
//! On 802.11 one end can see a link break and return while the other sees nothing. So each end numbers the link's
//! incarnations and stamps the number on its frames: a higher number tells the peer of the break that it missed, and
//! a frame with a lower one is discarded.

use std::collections::BTreeMap;

use super::env::{Env, Owner};
use crate::id::{NodeId, Purpose};
use crate::kernel::random::Random;
use crate::kernel::time::{Duration, Time};

crate::options! {
    pub(crate) struct LinkOptions {
        /// The mean time between a node's beacons. They are sent only if a protocol uses links, and never on `ideal`.
        beacon_interval: Duration = Duration::from_secs(1) => Duration::from_millis(1)..;
        /// A link closes after this many intervals in which nothing was heard from the peer.
        allowed_beacon_loss: u32 = 3 => 1..=1000;
        /// On a radio, floods and an algorithm's broadcasts wait up to this long, so that relays do not collide.
        jitter: Duration = Duration::from_millis(10);
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct LinkHeader {
    /// The sender's, so that a peer notices a restart that was quicker than the beacons.
    pub restarts: u32,
    pub incarnation: u32,
}

#[derive(Default)]
struct Peer {
    incarnation: u32,
    restarts: u32,
    /// The last incarnation in which a frame was sent to it.
    told: u32,
}

pub(crate) struct LinkService {
    /// The open links, sorted, and when each peer was last heard.
    open: Vec<NodeId>,
    last_heard: Vec<Time>,
    peers: BTreeMap<NodeId, Peer>,
    random: Random,
}

impl LinkService {
    pub fn new(env: &mut Env) -> LinkService {
        let mut random = env.stream(Purpose::Link);
        if !env.config.mac.is_ideal() {
            env.wake(Owner::LinkService, env.now + random.jitter(env.config.link.beacon_interval));
        }
        LinkService { open: Vec::new(), last_heard: Vec::new(), peers: BTreeMap::new(), random }
    }

    pub fn neighbours(&self) -> &[NodeId] {
        &self.open
    }

    /// Notes a sign of life, and says whether it opened the link.
    pub fn hear(&mut self, peer: NodeId, now: Time) -> bool {
        match self.open.binary_search(&peer) {
            Ok(place) => self.last_heard[place] = now,
            Err(place) => {
                self.open.insert(place, peer);
                self.last_heard.insert(place, now);
                return true;
            }
        }
        false
    }

    /// Says whether the link was open.
    pub fn close(&mut self, peer: NodeId) -> bool {
        let Ok(place) = self.open.binary_search(&peer) else { return false };
        self.open.remove(place);
        self.last_heard.remove(place);
        self.peers.entry(peer).or_default().incarnation += 1;
        true
    }

    /// Whether the header shows a break or a restart that this end has missed.
    pub fn is_news(&self, peer: NodeId, header: LinkHeader) -> bool {
        let known = self.peers.get(&peer).map_or((0, 0), |peer| (peer.incarnation, peer.restarts));
        header.incarnation > known.0 || header.restarts > known.1
    }

    pub fn adopt(&mut self, peer: NodeId, header: LinkHeader) {
        let peer = self.peers.entry(peer).or_default();
        peer.incarnation = peer.incarnation.max(header.incarnation);
        peer.restarts = peer.restarts.max(header.restarts);
    }

    /// Whether the frame's link is no more. On the ideal network a frame can arrive over a link that is cut one way.
    pub fn is_stale(&self, peer: NodeId, header: LinkHeader) -> bool {
        self.open.binary_search(&peer).is_err()
            || self.peers.get(&peer).is_some_and(|peer| header.incarnation < peer.incarnation)
    }

    /// Whether nothing was sent in this incarnation, so that the peer may not know of it.
    pub fn is_untold(&self, peer: NodeId) -> bool {
        self.peers.get(&peer).is_some_and(|peer| peer.told < peer.incarnation)
    }

    /// The header for a frame to `peer`, if the link is open.
    pub fn stamp(&mut self, env: &Env, peer: NodeId) -> Option<LinkHeader> {
        self.open.binary_search(&peer).ok()?;
        let incarnation = self.peers.get_mut(&peer).map_or(0, |peer| {
            peer.told = peer.incarnation;
            peer.incarnation
        });
        // The ideal network has already given notice of a restart.
        Some(LinkHeader { restarts: if env.config.mac.is_ideal() { 0 } else { env.ledger.restarts }, incarnation })
    }

    /// It is time for a beacon. Sets the timer for the next, and returns the peers that have been silent too long.
    pub fn tick(&mut self, env: &mut Env) -> Vec<NodeId> {
        let LinkOptions { beacon_interval, allowed_beacon_loss, .. } = env.config.link;
        let spread = beacon_interval / 4;
        env.wake(Owner::LinkService, env.now + self.random.between(beacon_interval - spread, beacon_interval + spread));
        let patience = beacon_interval * allowed_beacon_loss + spread;
        let peers = self.open.iter().zip(&self.last_heard);
        peers.filter(|(_, heard)| env.now - **heard > patience).map(|(peer, _)| *peer).collect()
    }
}
