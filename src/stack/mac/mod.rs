//! Medium access: 802.11 DCF, CSMA, MACA, or the ideal network that the papers assume.

mod csma;
mod dcf;
mod frame;
mod ideal;
mod maca;
mod queue;
mod reassembly;
mod station;

use csma::Csma;
use dcf::Dcf;
pub(crate) use dcf::{DcfOptions, LARGEST_BODY, overhear};
pub(crate) use frame::{Format, Frame, Kind};
use ideal::Ideal;
pub(crate) use ideal::IdealOptions;
use maca::Maca;
pub(crate) use maca::MacaOptions;
pub(crate) use station::StationOptions;

use super::env::Env;
use super::packet::Packet;
use crate::id::NodeId;
use crate::kernel::time::Duration;
use crate::radio::Phy;

#[derive(Clone)]
pub(crate) enum MacModel {
    Dcf(DcfOptions),
    Ideal(IdealOptions),
    Csma(StationOptions),
    Maca(StationOptions, MacaOptions),
}

/// The least delay from each kind of event at a node to that node's affecting another. Regions promise by these.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Leads {
    /// From anything at all: the static lookahead.
    pub least: Duration,
    /// From the end of a frame that asks for an answer.
    pub answer: Duration,
    /// From any other event, except the MAC's own timers, which state their leads.
    pub other: Duration,
    /// From an onset, by way of its end.
    pub onset: Duration,
}

impl MacModel {
    pub fn is_ideal(&self) -> bool {
        matches!(self, MacModel::Ideal(_))
    }

    /// Whether a sender learns of every unicast packet that does not reach its next hop.
    pub fn acknowledges(&self) -> bool {
        matches!(self, MacModel::Dcf(_) | MacModel::Ideal(_))
    }

    pub fn leads(&self, phy: &Phy) -> Leads {
        match self {
            MacModel::Dcf(_) => Leads {
                least: phy.slot,
                answer: phy.sifs + phy.cca,
                other: phy.difs + phy.cca,
                onset: phy.shortest + phy.sifs,
            },
            MacModel::Csma(_) | MacModel::Maca(..) => Leads {
                least: phy.slot,
                answer: phy.sifs + phy.cca,
                other: phy.sifs + phy.cca,
                onset: phy.shortest + phy.sifs,
            },
            MacModel::Ideal(IdealOptions { min_delay, .. }) => {
                Leads { least: *min_delay, answer: *min_delay, other: *min_delay, onset: *min_delay }
            }
        }
    }
}

/// The MAC gave up on a packet.
#[derive(Debug)]
pub(crate) struct Failure {
    pub next_hop: NodeId,
    pub packet: Packet,
}

/// What a decoded frame means to the layers above.
#[derive(Debug)]
pub(crate) enum Indication<'a> {
    Packet(&'a Packet),
    /// Nothing but that its sender is in range.
    Alive,
}

pub(crate) enum Mac {
    Dcf(Dcf),
    Ideal(Ideal),
    Csma(Box<Csma>),
    Maca(Box<Maca>),
}

impl Mac {
    pub fn new(env: &Env) -> Mac {
        match &env.config.mac {
            MacModel::Dcf(options) => Mac::Dcf(Dcf::new(env, options)),
            MacModel::Ideal(options) => Mac::Ideal(Ideal::new(env, options)),
            MacModel::Csma(options) => Mac::Csma(Box::new(Csma::new(env, *options))),
            MacModel::Maca(station, options) => Mac::Maca(Box::new(Maca::new(env, *station, *options))),
        }
    }

    pub fn send(&mut self, env: &mut Env, packet: Packet, next_hop: NodeId) {
        match self {
            Mac::Dcf(dcf) => dcf.send(env, packet, next_hop),
            Mac::Ideal(ideal) => ideal.send(env, packet, next_hop),
            Mac::Csma(csma) => csma.station.send(env, packet, next_hop),
            Mac::Maca(maca) => maca.station.send(env, packet, next_hop),
        }
    }

    /// Takes back, in order, the packets that `select` picks by next hop among those not known to have arrived.
    pub fn reclaim(&mut self, env: &Env, select: impl Fn(NodeId, &Packet) -> bool) -> Vec<Packet> {
        match self {
            Mac::Dcf(dcf) => dcf.reclaim(select),
            Mac::Ideal(ideal) => ideal.reclaim(env.now, select),
            Mac::Csma(csma) => csma.station.reclaim(select),
            Mac::Maca(maca) => maca.station.reclaim(select),
        }
    }

    pub fn timer(&mut self, env: &mut Env) -> Option<Failure> {
        match self {
            Mac::Dcf(dcf) => dcf.timer(env),
            Mac::Ideal(ideal) => ideal.timer(env),
            Mac::Csma(csma) => {
                csma.timer(env);
                None
            }
            Mac::Maca(maca) => maca.timer(env),
        }
    }

    /// A frame for this node, or a broadcast, was decoded.
    #[inline]
    pub fn decoded<'a>(&mut self, env: &mut Env, frame: &'a Frame) -> Indication<'a> {
        match self {
            Mac::Dcf(dcf) => return dcf.decoded(env, frame),
            Mac::Ideal(_) => unreachable!("the ideal network has no frames"),
            Mac::Csma(_) => {}
            Mac::Maca(maca) => maca.decoded(env, frame),
        }
        station::accept(frame, env.now).map_or(Indication::Alive, Indication::Packet)
    }

    /// This node's own frame has ended.
    pub fn sent(&mut self, env: &mut Env) {
        match self {
            Mac::Dcf(dcf) => dcf.sent(env),
            Mac::Ideal(_) => {}
            Mac::Csma(csma) => csma.station.rest(env),
            Mac::Maca(maca) => maca.sent(env),
        }
    }

    /// The radio was switched, or the medium turned busy or idle while the MAC was watching.
    pub fn medium_changed(&mut self, env: &mut Env) {
        match self {
            Mac::Dcf(dcf) => dcf.contend(env),
            Mac::Ideal(_) => {}
            Mac::Csma(csma) => csma.station.resume(env),
            Mac::Maca(maca) => maca.station.resume(env),
        }
    }

    pub fn ideal(&mut self) -> Option<&mut Ideal> {
        if let Mac::Ideal(ideal) = self { Some(ideal) } else { None }
    }
}
