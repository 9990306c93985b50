//! Ricart-Agrawala, and its look-ahead variant.

use std::collections::BTreeSet;

use terrane::algorithm::{Algorithm, Context, Profile, Setup};
use terrane::{Invalid, NodeId};

use super::{Flaw, Options, Stamp};

#[derive(Clone, Debug)]
pub enum Message {
    Request(Stamp),
    Reply,
}
super::message!(Message);

pub struct Permissions {
    clock: u64,
    stamp: Stamp,
    lacking: BTreeSet<NodeId>,
    deferred: Vec<NodeId>,
}

impl Permissions {
    fn try_to_enter(&self, ctx: &mut Context<Self>) {
        if ctx.is_waiting() && self.lacking.is_empty() {
            ctx.enter();
        }
    }
}

impl Algorithm for Permissions {
    const NAME: &str = "permissions";
    const ABOUT: &str = "";
    type Options = Options;
    type Message = Message;
    type Timer = ();

    fn prepare(_: &mut Options, _: &Setup) -> Result<Profile, Invalid> {
        Ok(Profile::mutex().with_routing("static"))
    }

    fn new(ctx: &mut Context<Self>) -> Self {
        Permissions { clock: 0, stamp: (0, ctx.me()), lacking: NodeId::all(ctx.me().0).collect(), deferred: Vec::new() }
    }

    fn request(&mut self, ctx: &mut Context<Self>) {
        self.clock += 1;
        self.stamp.0 = self.clock;
        if !ctx.options().look_ahead {
            self.lacking = ctx.others().collect();
        }
        self.lacking.iter().for_each(|&node| ctx.send_reliably(node, Message::Request(self.stamp)));
        self.try_to_enter(ctx);
    }

    fn receive(&mut self, ctx: &mut Context<Self>, from: NodeId, message: Message) {
        let Message::Request(theirs) = message else {
            self.lacking.remove(&from);
            return self.try_to_enter(ctx);
        };
        let Options { flaw, look_ahead } = *ctx.options();
        let mine = if flaw == Flaw::PresentClock { (self.clock, ctx.me()) } else { self.stamp };
        if flaw != Flaw::IdleClock || ctx.is_waiting() || ctx.is_inside() {
            self.clock = self.clock.max(theirs.0);
        }
        if ctx.is_inside() || ctx.is_waiting() && mine < theirs {
            return self.deferred.push(from);
        }
        ctx.send_reliably(from, Message::Reply);
        if look_ahead && self.lacking.insert(from) && ctx.is_waiting() && flaw != Flaw::NoSecondRequest {
            ctx.send_reliably(from, Message::Request(self.stamp));
        }
    }

    fn release(&mut self, ctx: &mut Context<Self>) {
        self.lacking.extend(&self.deferred);
        self.deferred.drain(..).for_each(|node| ctx.send_reliably(node, Message::Reply));
    }
}
