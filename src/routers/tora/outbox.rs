//! TORA's messages, and the gathering of them that IMEP would do.

use std::collections::BTreeMap;

use super::{Ctx, Timer};
use crate::NodeId;
use crate::heights::{Height, Level};
use crate::routing::Message;

/// What is said about one destination.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Object {
    Qry,
    /// The sender's height; none is NULL.
    Upd(Option<Height>),
    /// This reflected level leads nowhere.
    Clr(Level),
}

/// Objects for one neighbour, in order, each with its destination.
#[derive(Clone, Debug)]
pub(crate) struct Bundle(pub Vec<(NodeId, Object)>);

impl Message for Bundle {
    fn name(&self) -> &'static str {
        "TORA"
    }

    /// Each object has a word for its type and one for the destination.
    fn bytes(&self) -> u32 {
        let rest = |object: &Object| match object {
            Object::Qry => 0,
            Object::Upd(_) => Height::BYTES,
            Object::Clr(_) => 8,
        };
        self.0.iter().map(|(_, object)| 8 + rest(object)).sum()
    }
}

#[derive(Default)]
pub(super) struct Outbox(BTreeMap<NodeId, Vec<(NodeId, Object)>>);

impl Outbox {
    pub fn post(&mut self, ctx: &mut Ctx, peer: NodeId, destination: NodeId, object: Object) {
        if !ctx.is_timer_set(Timer::Send) {
            let most = ctx.options().longest_gathering;
            let wait = ctx.random().between(most / 2, most);
            ctx.set_timer(Timer::Send, wait);
        }
        let waiting = self.0.entry(peer).or_default();
        // Only the last height matters, and a node that has found a route no longer asks for one.
        let is_outdated = |old: Object| match (old, object) {
            (Object::Upd(_), Object::Upd(_) | Object::Clr(_)) => true,
            (Object::Qry, Object::Upd(Some(height))) => !height.level.reflected,
            _ => old == object,
        };
        waiting.retain(|&(about, old)| about != destination || !is_outdated(old));
        waiting.push((destination, object));
    }

    pub fn post_to_all(&mut self, ctx: &mut Ctx, destination: NodeId, object: Object, except: Option<NodeId>) {
        let peers = ctx.neighbours().iter().copied().filter(|&peer| peer != destination && Some(peer) != except);
        peers.collect::<Vec<_>>().into_iter().for_each(|peer| self.post(ctx, peer, destination, object));
    }

    pub fn send(&mut self, ctx: &mut Ctx, peer: NodeId) {
        self.0.remove(&peer).into_iter().for_each(|objects| ctx.send_on_link(peer, Bundle(objects)));
    }

    pub fn send_all(&mut self, ctx: &mut Ctx) {
        std::mem::take(&mut self.0).into_iter().for_each(|(peer, objects)| ctx.send_on_link(peer, Bundle(objects)));
    }

    pub fn forget(&mut self, peer: NodeId) {
        self.0.remove(&peer);
    }
}
