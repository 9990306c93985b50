//! A token among nodes that all neighbour each other, handed over on links that may break.

use std::collections::BTreeMap;

use terrane::algorithm::{Algorithm, Context, Profile, Setup};
use terrane::{Invalid, NodeId};

use super::{Flaw, Options};

#[derive(Clone, Debug)]
pub struct Token {
    hop: u64,
    served: Vec<u64>,
}

#[derive(Clone, Debug)]
pub enum Message {
    Request(u64),
    Token(Token),
}
super::message!(Message);

pub struct Passing {
    asked: Vec<u64>,
    token: Option<Token>,
    last_hop: u64,
    /// The token as it was last sent to each peer, to send again on a new link.
    sent: BTreeMap<NodeId, Token>,
}

impl Passing {
    fn serve(&mut self, ctx: &mut Context<Self>) {
        let Some(token) = self.token.as_mut().filter(|_| !ctx.is_inside()) else { return };
        if ctx.is_waiting() {
            token.served[ctx.me().index()] = self.asked[ctx.me().index()];
            return ctx.enter();
        }
        let mut round = (1..ctx.nodes()).map(|step| NodeId((ctx.me().0 + step) % ctx.nodes()));
        let waits = |node: &NodeId| self.asked[node.index()] > token.served[node.index()];
        if let Some(next) = round.find(|node| waits(node) && ctx.neighbours().contains(node)) {
            token.hop += 1;
            ctx.send(next, Message::Token(token.clone()));
            self.sent.extend(
                self.token.take().filter(|_| ctx.options().flaw != Flaw::ForgetsToken).map(|token| (next, token)),
            );
        }
    }
}

impl Algorithm for Passing {
    const NAME: &str = "passing";
    const ABOUT: &str = "";
    type Options = Options;
    type Message = Message;
    type Timer = ();

    fn prepare(_: &mut Options, _: &Setup) -> Result<Profile, Invalid> {
        Ok(Profile::mutex().with_links())
    }

    fn new(ctx: &mut Context<Self>) -> Self {
        let none = vec![0; ctx.nodes() as usize];
        let token = (ctx.me() == NodeId(0)).then(|| Token { hop: 0, served: none.clone() });
        Passing { asked: none, token, last_hop: 0, sent: BTreeMap::new() }
    }

    fn request(&mut self, ctx: &mut Context<Self>) {
        self.asked[ctx.me().index()] += 1;
        ctx.others().for_each(|peer| ctx.send(peer, Message::Request(self.asked[ctx.me().index()])));
        self.serve(ctx);
    }

    fn receive(&mut self, ctx: &mut Context<Self>, from: NodeId, message: Message) {
        match message {
            Message::Request(number) => self.asked[from.index()] = number,
            Message::Token(token) if token.hop > self.last_hop => {
                (self.last_hop, self.token) = (token.hop, Some(token))
            }
            Message::Token(_) => {}
        }
        if ctx.is_waiting() || ctx.options().flaw != Flaw::IdleHolderKeeps {
            self.serve(ctx);
        }
    }

    fn release(&mut self, ctx: &mut Context<Self>) {
        self.serve(ctx);
    }

    fn link_up(&mut self, ctx: &mut Context<Self>, peer: NodeId) {
        ctx.send(peer, Message::Request(self.asked[ctx.me().index()]));
        self.sent.get(&peer).into_iter().for_each(|token| ctx.send(peer, Message::Token(token.clone())));
        self.serve(ctx);
    }

    fn link_down(&mut self, ctx: &mut Context<Self>, peer: NodeId, unconfirmed: Vec<Message>) {
        let latest = |token: &Token| token.hop == self.last_hop + 1;
        let in_doubt = unconfirmed.iter().any(|message| matches!(message, Message::Token(token) if latest(token)));
        if in_doubt && ctx.options().flaw == Flaw::TakesTokenBack {
            self.token = self.sent.remove(&peer);
            self.serve(ctx);
        }
    }
}
