//! Maekawa's algorithm on a grid three wide.

use std::collections::{BTreeMap, BTreeSet};

use terrane::algorithm::{Algorithm, Context, Profile, Setup};
use terrane::{Invalid, NodeId};

use super::{Flaw, Options, Stamp};

#[derive(Clone, Debug)]
pub enum Message {
    Request(Stamp),
    Locked,
    Failed,
    Inquire(Stamp),
    Relinquish,
    Release,
}
super::message!(Message);

#[derive(Default)]
pub struct Votes {
    clock: u64,
    stamp: Stamp,
    votes: BTreeSet<NodeId>,
    refusals: BTreeSet<NodeId>,
    inquiries: Vec<NodeId>,
    holder: Option<Stamp>,
    inquired: bool,
    /// With whether each was told that it failed.
    queue: BTreeMap<Stamp, bool>,
}

fn quorum(ctx: &Context<Votes>) -> Vec<NodeId> {
    NodeId::all(ctx.nodes()).filter(|node| node.0 / 3 == ctx.me().0 / 3 || node.0 % 3 == ctx.me().0 % 3).collect()
}

impl Votes {
    fn vote(&mut self, ctx: &mut Context<Self>) {
        (self.holder, self.inquired) = (self.queue.pop_first().map(|(stamp, _)| stamp), false);
        self.holder.into_iter().for_each(|(_, node)| ctx.send_reliably(node, Message::Locked));
    }

    fn enqueue(&mut self, ctx: &mut Context<Self>, newcomer: Stamp) {
        self.queue.insert(newcomer, false);
        let Some(holder) = self.holder else { return self.vote(ctx) };
        let oldest = self.queue.keys().fold(holder, |oldest, stamp| oldest.min(*stamp));
        if oldest == newcomer && !std::mem::replace(&mut self.inquired, true) {
            ctx.send_reliably(holder.1, Message::Inquire(holder));
        }
        let tells_all = ctx.options().flaw != Flaw::FailsNewcomerOnly;
        for (stamp, told) in
            self.queue.iter_mut().filter(|(stamp, _)| **stamp != oldest && (tells_all || **stamp == newcomer))
        {
            if !std::mem::replace(told, true) {
                ctx.send_reliably(stamp.1, Message::Failed);
            }
        }
    }
}

impl Algorithm for Votes {
    const NAME: &str = "votes";
    const ABOUT: &str = "";
    type Options = Options;
    type Message = Message;
    type Timer = ();

    fn prepare(_: &mut Options, _: &Setup) -> Result<Profile, Invalid> {
        Ok(Profile::mutex().with_routing("static"))
    }

    fn new(_: &mut Context<Self>) -> Self {
        Votes::default()
    }

    fn request(&mut self, ctx: &mut Context<Self>) {
        self.clock += 1;
        (self.stamp, self.votes, self.refusals, self.inquiries) =
            ((self.clock, ctx.me()), [].into(), [].into(), Vec::new());
        quorum(ctx).into_iter().for_each(|voter| ctx.send_reliably(voter, Message::Request(self.stamp)));
    }

    fn receive(&mut self, ctx: &mut Context<Self>, from: NodeId, message: Message) {
        match message {
            Message::Request(stamp) => {
                self.clock = self.clock.max(stamp.0);
                self.enqueue(ctx, stamp);
            }
            Message::Relinquish => {
                self.queue.extend(self.holder.map(|holder| (holder, true)));
                self.vote(ctx);
            }
            Message::Release => self.vote(ctx),
            Message::Locked => {
                self.votes.insert(from);
                self.refusals.remove(&from);
            }
            Message::Failed => drop(self.refusals.insert(from)),
            Message::Inquire(stamp) => {
                self.inquiries.extend((stamp == self.stamp && self.votes.contains(&from)).then_some(from))
            }
        }
        if ctx.is_waiting() && self.votes.len() == quorum(ctx).len() {
            ctx.enter();
        } else if ctx.is_waiting() && !self.refusals.is_empty() {
            for voter in self.inquiries.drain(..) {
                self.votes.remove(&voter);
                self.refusals.insert(voter);
                ctx.send_reliably(voter, Message::Relinquish);
            }
        }
    }

    fn release(&mut self, ctx: &mut Context<Self>) {
        quorum(ctx).into_iter().for_each(|voter| ctx.send_reliably(voter, Message::Release));
    }
}
