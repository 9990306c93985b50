//! Any number of hops, as the layers above use them.

use super::data_link::DataLink;
use super::env::Env;
use super::packet::Packet;
use super::routing::{Input, Routing};
use crate::id::NodeId;
use crate::observe::DropCause;

pub(crate) struct Network {
    /// Without one, every destination is tried directly.
    router: Option<Box<dyn Routing>>,
    pub link: DataLink,
}

impl Network {
    pub fn new(env: &mut Env) -> Network {
        let mut link = DataLink::new(env);
        let router = env.config.router.as_ref().map(|model| (model.boot)(env.reborrow(), &mut link));
        Network { router, link }
    }

    /// Sends a packet of this node's own towards another node.
    pub fn originate(&mut self, env: &mut Env, packet: Packet) {
        match packet.destination {
            next_hop if next_hop == NodeId::BROADCAST || self.router.is_none() => {
                self.link.transmit(env, packet, next_hop);
            }
            _ => self.tell_router(env, Input::Route { packet, from: None }),
        }
    }

    pub fn tell_router(&mut self, env: &mut Env, input: Input) {
        match (&mut self.router, input) {
            (Some(router), input) => router.handle(env.reborrow(), &mut self.link, input),
            (None, Input::Failed { packet, .. }) => env.discard(packet, DropCause::RetryLimit),
            (None, _) => {}
        }
    }

    pub fn distance(&self, env: &Env, to: NodeId) -> Option<u32> {
        if to == env.me { Some(0) } else { self.router.as_ref()?.distance(env.now, to) }
    }
}
