//! Naimi and Tréhel's mutual exclusion: a request chases the last requester, and turns each node on its way.

use terrane::algorithm::{Algorithm, Context, Message, Profile, Setup, Token};
use terrane::{Invalid, NodeId};

/// What the nodes send each other.
#[derive(Clone, Debug)]
pub enum Note {
    /// This node wants the token.
    Request(NodeId),
    /// The token.
    Token,
}

impl Message for Note {
    fn name(&self) -> &'static str {
        if let Note::Token = self { "Token" } else { "Request" }
    }

    fn bytes(&self) -> u32 {
        8
    }
}

/// The state of one node.
pub struct MyAlgorithm {
    /// The last requester that this node knows of; none if that is itself.
    last: Option<NodeId>,
    /// Who gets the token after this node.
    next: Option<NodeId>,
}

fn tell(ctx: &mut Context<MyAlgorithm>, to: NodeId, note: Note) {
    if let Note::Token = note {
        ctx.token_passed(Token::default(), to);
    }
    ctx.send_reliably(to, note);
}

impl Algorithm for MyAlgorithm {
    const NAME: &str = "my-algorithm";
    const ABOUT: &str = "Naimi-Tréhel: a token, found by path reversal";
    type Options = ();
    type Message = Note;
    type Timer = ();

    fn prepare(_: &mut (), _: &Setup) -> Result<Profile, Invalid> {
        Ok(Profile::mutex().with_routing("aodv").with_tokens())
    }

    fn new(ctx: &mut Context<Self>) -> Self {
        let last = Some(NodeId(0)).filter(|first| *first != ctx.me());
        if last.is_none() {
            ctx.token_taken(Token::default());
        }
        MyAlgorithm { last, next: None }
    }

    fn request(&mut self, ctx: &mut Context<Self>) {
        match self.last.take() {
            Some(last) => tell(ctx, last, Note::Request(ctx.me())),
            None => ctx.enter(),
        }
    }

    fn receive(&mut self, ctx: &mut Context<Self>, _from: NodeId, note: Note) {
        let Note::Request(asker) = note else {
            ctx.token_taken(Token::default());
            return ctx.enter();
        };
        match self.last.replace(asker) {
            Some(last) => tell(ctx, last, note),
            None if ctx.is_waiting() || ctx.is_inside() => self.next = Some(asker),
            None => tell(ctx, asker, Note::Token),
        }
    }

    fn release(&mut self, ctx: &mut Context<Self>) {
        if let Some(next) = self.next.take() {
            tell(ctx, next, Note::Token);
        }
    }
}
