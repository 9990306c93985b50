//! Reverse Link (Walter, Welch and Vaidya; §3.2 of Derhab's thesis).
//!
//! Heights direct every link, and every downhill path ends at the token. Requests run downhill and are queued on the
//! way; the token climbs back along the queues. A node left without a way down raises itself.
//!
//! A token once sent is never taken back. If its link breaks before it is acknowledged, it is flooded to the same peer
//! until that answers, and its hop number makes the repeats harmless.

use std::collections::{BTreeMap, VecDeque};

use crate::algorithm::{self, Algorithm, Class, Context, Profile, Setup};
use crate::{Duration, Invalid, NodeId, Time};

crate::choice! {
    pub(crate) enum Announce {
        /// Only neighbours that were below it: the others' links do not turn (§3.2.3).
        Lower = "lower",
        /// Every neighbour (§6.7.4).
        All = "all",
    }
}

crate::options! {
    pub(crate) struct ReverseLinkOptions {
        /// Who is told the new height of a node that receives the token.
        announce: Announce = Announce::Lower;
        /// The least time between two raises of one node. With 0, as published, a part without the token raises at
        /// link speed.
        raise_gap: Duration = Duration::ZERO;
        /// The time between floods of a token whose link broke before it was acknowledged.
        rescue_interval: Duration = Duration::from_secs(1) => Duration::from_millis(1)..;
    }
}

/// Compared left to right. A link points from the higher node to the lower.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Height {
    a: i64,
    b: i64,
    id: NodeId,
}

impl Height {
    /// The height that `node` takes when it gets a token from a node at this height.
    fn below_for(self, node: NodeId) -> Height {
        Height { a: self.a, b: self.b - 1, id: node }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Token {
    id: u32,
    /// The links that it has crossed.
    hop: u64,
}

impl Token {
    fn identity(self) -> algorithm::Token {
        algorithm::Token { id: self.id, epoch: 0 }
    }
}

/// Each height is the sender's.
#[derive(Clone, Debug)]
pub(crate) enum Message {
    Height(Height),
    Request(Height),
    Token(Token, Height),
    TokenAck(Token, Height),
    Rescue(Token, Height),
    RescueAck(Token),
}

impl algorithm::Message for Message {
    fn name(&self) -> &'static str {
        match self {
            Message::Height(_) => "Height",
            Message::Request(_) => "Request",
            Message::Token(..) => "Token",
            Message::TokenAck(..) => "TokenAck",
            Message::Rescue(..) => "Rescue",
            Message::RescueAck(_) => "RescueAck",
        }
    }

    /// A type word, 12 bytes for a height and 8 for a token.
    fn bytes(&self) -> u32 {
        4 + match self {
            Message::Height(_) | Message::Request(_) => 12,
            Message::Token(..) | Message::TokenAck(..) | Message::Rescue(..) => 20,
            Message::RescueAck(_) => 8,
        }
    }

    fn class(&self) -> Class {
        match self {
            Message::Request(_) | Message::Token(..) => Class::Algorithm,
            Message::Height(_) | Message::TokenAck(..) => Class::Routing,
            Message::Rescue(..) | Message::RescueAck(_) => Class::Control,
        }
    }
}

#[derive(PartialEq)]
pub(crate) enum Timer {
    Raise,
    Rescue(Token),
}

/// A token that was sent and is not yet acknowledged.
struct Sent {
    peer: NodeId,
    token: Token,
    height: Height,
    /// Its link is still in the same incarnation, so what the peer says predates the token.
    awaited: bool,
}

pub(crate) struct ReverseLink {
    height: Height,
    /// Of open neighbours that have been heard.
    heights: BTreeMap<NodeId, Height>,
    /// This node and neighbours, without repeats.
    queue: VecDeque<NodeId>,
    spare: Vec<Token>,
    in_use: Option<Token>,
    /// The neighbour with which this node's request is lodged.
    asked: Option<NodeId>,
    /// The highest hop accepted, by token.
    seen: BTreeMap<u32, u64>,
    outbox: Vec<Sent>,
    may_raise_at: Time,
}

type Ctx<'a> = Context<'a, ReverseLink>;

impl Algorithm for ReverseLink {
    const NAME: &str = "reverse-link";
    const ABOUT: &str = "Walter, Welch and Vaidya's token algorithm on a graph that is kept directed by link reversal";

    type Options = ReverseLinkOptions;
    type Message = Message;
    type Timer = Timer;

    fn prepare(_: &mut ReverseLinkOptions, _: &Setup) -> Result<Profile, Invalid> {
        Ok(Profile::mutex().with_links().with_tokens())
    }

    fn new(ctx: &mut Ctx) -> Self {
        let spare = Vec::from_iter((ctx.me() == NodeId(0) && ctx.restarts() == 0).then_some(Token { id: 0, hop: 0 }));
        spare.iter().for_each(|token| ctx.token_taken(token.identity()));
        ReverseLink {
            height: Height { a: 0, b: 0, id: ctx.me() },
            heights: BTreeMap::new(),
            queue: VecDeque::new(),
            spare,
            in_use: None,
            asked: None,
            seen: BTreeMap::new(),
            outbox: Vec::new(),
            may_raise_at: Time::ZERO,
        }
    }

    fn request(&mut self, ctx: &mut Ctx) {
        self.queue.push_back(ctx.me());
        self.settle(ctx);
    }

    fn release(&mut self, ctx: &mut Ctx) {
        self.spare.extend(self.in_use.take());
        self.settle(ctx);
    }

    fn link_up(&mut self, ctx: &mut Ctx, peer: NodeId) {
        ctx.send(peer, Message::Height(self.height));
        self.settle(ctx);
    }

    fn link_down(&mut self, ctx: &mut Ctx, peer: NodeId, _unconfirmed: Vec<Message>) {
        self.heights.remove(&peer);
        for sent in self.outbox.iter_mut().filter(|sent| sent.peer == peer && sent.awaited) {
            sent.awaited = false;
            rescue(ctx, sent);
        }
        self.settle(ctx);
    }

    fn receive(&mut self, ctx: &mut Ctx, from: NodeId, message: Message) {
        match message {
            Message::Height(height) => drop(self.hear(from, height)),
            Message::Request(height) => {
                if self.hear(from, height) && !self.queue.contains(&from) {
                    self.queue.push_back(from);
                }
            }
            Message::Token(token, height) => {
                self.hear(from, height);
                self.accept(ctx, token, height, Some(from));
                ctx.send(from, Message::TokenAck(token, self.height));
            }
            Message::TokenAck(token, height) => {
                self.outbox.retain(|sent| sent.token != token);
                self.hear(from, height);
            }
            Message::Rescue(token, height) => {
                ctx.flood_to(from, Message::RescueAck(token));
                self.accept(ctx, token, height, None);
            }
            Message::RescueAck(token) => self.outbox.retain(|sent| sent.token != token),
        }
        self.settle(ctx);
    }

    fn timer(&mut self, ctx: &mut Ctx, timer: Timer) {
        match timer {
            Timer::Raise => self.settle(ctx),
            Timer::Rescue(token) => {
                self.outbox.iter().filter(|sent| sent.token == token).for_each(|sent| rescue(ctx, sent))
            }
        }
    }
}

fn rescue(ctx: &mut Ctx, sent: &Sent) {
    ctx.flood_to(sent.peer, Message::Rescue(sent.token, sent.height));
    ctx.set_timer(Timer::Rescue(sent.token), ctx.options().rescue_interval);
}

impl ReverseLink {
    /// Stores a neighbour's height, unless it spoke before it got a token that is on its way to it.
    fn hear(&mut self, from: NodeId, height: Height) -> bool {
        let current = !self.outbox.iter().any(|sent| sent.peer == from && sent.awaited);
        if current {
            self.heights.insert(from, height);
        }
        current
    }

    fn announce(&self, ctx: &mut Ctx, skip: impl Fn(NodeId) -> bool) {
        for peer in ctx.neighbours().to_vec().into_iter().filter(|&peer| !skip(peer)) {
            ctx.send(peer, Message::Height(self.height));
        }
    }

    /// `sender` learns the new height from the acknowledgement.
    fn accept(&mut self, ctx: &mut Ctx, token: Token, senders_height: Height, sender: Option<NodeId>) {
        let seen = self.seen.entry(token.id).or_default();
        if token.hop <= *seen {
            return;
        }
        *seen = token.hop;
        ctx.token_taken(token.identity());
        self.spare.push(token);
        self.asked = None;
        let old = self.height;
        self.height = old.min(senders_height.below_for(ctx.me()));
        if self.height != old {
            let skips_higher = ctx.options().announce == Announce::Lower;
            let was_higher = |peer| self.heights.get(&peer).is_some_and(|height| *height > old);
            self.announce(ctx, |peer| Some(peer) == sender || skips_higher && was_higher(peer));
        }
    }

    fn give(&mut self, ctx: &mut Ctx, token: Token, peer: NodeId) {
        let token = Token { hop: token.hop + 1, ..token };
        self.outbox.push(Sent { peer, token, height: self.height, awaited: true });
        self.heights.entry(peer).and_modify(|known| *known = self.height.below_for(peer).min(*known));
        ctx.token_passed(token.identity(), peer);
        ctx.send(peer, Message::Token(token, self.height));
    }

    fn is_below(&self, peer: NodeId) -> bool {
        self.heights.get(&peer).is_some_and(|height| *height < self.height)
    }

    /// A neighbour that is gone or no longer above this node has lodged its request elsewhere.
    fn prune_queue(&mut self) {
        let ReverseLink { queue, heights, height, .. } = self;
        queue.retain(|node| *node == height.id || heights.get(node).is_some_and(|theirs| theirs > height));
    }

    /// Ends every handler.
    fn settle(&mut self, ctx: &mut Ctx) {
        self.prune_queue();
        let mut given_to = None;
        while let (Some(&head), Some(&token)) = (self.queue.front(), self.spare.last()) {
            self.queue.pop_front();
            self.spare.pop();
            if head == ctx.me() {
                self.in_use = Some(token);
                ctx.enter();
            } else {
                self.give(ctx, token, head);
                given_to = Some(head);
            }
        }
        if self.in_use.is_some() || !self.spare.is_empty() {
            return;
        }

        self.asked = self.asked.filter(|&peer| self.is_below(peer));
        let Some(lowest) = self.heights.values().min().copied() else { return };
        if lowest > self.height {
            if ctx.now() < self.may_raise_at {
                return ctx.set_timer(Timer::Raise, self.may_raise_at - ctx.now());
            }
            self.raise(ctx, lowest);
        }
        let way_down = given_to.unwrap_or(lowest.id);
        if !self.queue.is_empty() && self.asked.is_none() && self.is_below(way_down) {
            ctx.send(way_down, Message::Request(self.height));
            self.asked = Some(way_down);
        }
    }

    /// Partial reversal: rise above the lowest neighbours, but stay below those that have just risen.
    fn raise(&mut self, ctx: &mut Ctx, lowest: Height) {
        self.height.a = lowest.a + 1;
        if let Some(b) = self.heights.values().filter(|theirs| theirs.a == self.height.a).map(|theirs| theirs.b).min() {
            self.height.b = b - 1;
        }
        self.may_raise_at = ctx.now() + ctx.options().raise_gap;
        ctx.count("raises");
        self.announce(ctx, |_| false);
        self.prune_queue();
        self.asked = None;
    }
}
