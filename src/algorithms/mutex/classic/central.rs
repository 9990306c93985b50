//! One coordinator keeps a first-come queue: three messages an entry, and one point of failure.

use std::collections::VecDeque;

use crate::algorithm::{self, Algorithm, Context, Profile, Setup};
use crate::{Invalid, NodeId};

crate::options! {
    pub(crate) struct CentralOptions {
        /// The node that keeps the queue.
        coordinator: NodeId = NodeId(0);
    }
}

#[derive(Clone, Debug)]
pub(crate) enum Message {
    Request,
    Grant,
    Release,
}

impl algorithm::Message for Message {
    fn name(&self) -> &'static str {
        match self {
            Message::Request => "Request",
            Message::Grant => "Grant",
            Message::Release => "Release",
        }
    }

    fn bytes(&self) -> u32 {
        4
    }
}

#[derive(Default)]
pub(crate) struct Central {
    holder: Option<NodeId>,
    queue: VecDeque<NodeId>,
}

type Ctx<'a> = Context<'a, Central>;

impl Algorithm for Central {
    const NAME: &str = "central";
    const ABOUT: &str = "A coordinator with a first-come queue: 3 messages an entry";

    type Options = CentralOptions;
    type Message = Message;
    type Timer = ();

    fn prepare(options: &mut CentralOptions, setup: &Setup) -> Result<Profile, Invalid> {
        let problem = format!("there is no node {}; the nodes are 0 to {}", options.coordinator, setup.nodes() - 1);
        Invalid::unless(options.coordinator.0 < setup.nodes(), "coordinator", problem).map(|()| super::routed())
    }

    fn new(_: &mut Ctx) -> Self {
        Central::default()
    }

    fn request(&mut self, ctx: &mut Ctx) {
        ctx.send_reliably(ctx.options().coordinator, Message::Request);
    }

    fn release(&mut self, ctx: &mut Ctx) {
        ctx.send_reliably(ctx.options().coordinator, Message::Release);
    }

    fn receive(&mut self, ctx: &mut Ctx, from: NodeId, message: Message) {
        match message {
            Message::Request => self.queue.push_back(from),
            Message::Grant if ctx.is_waiting() => ctx.enter(),
            // It was meant for this node's life before a crash.
            Message::Grant => {}
            Message::Release => self.holder = self.holder.filter(|holder| *holder != from),
        }
        if self.holder.is_none() {
            self.holder = self.queue.pop_front().inspect(|&next| ctx.send_reliably(next, Message::Grant));
        }
    }
}
