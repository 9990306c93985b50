//! Le Lann's logical ring (1977): the token goes from each node to the next by id, for ever.

use super::TOKEN;
use crate::algorithm::{Algorithm, Context, Message, Profile, Setup};
use crate::{Duration, Invalid, NodeId};

crate::options! {
    pub(crate) struct TokenRingOptions {
        /// How long a node that does not want the token keeps it. Longer means less traffic in an idle ring, and longer
        /// waits.
        idle_hold: Duration = Duration::from_millis(50);
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Token;

impl Message for Token {
    fn name(&self) -> &'static str {
        "Token"
    }

    fn bytes(&self) -> u32 {
        4
    }
}

pub(crate) struct TokenRing {
    holds: bool,
}

type Ctx<'a> = Context<'a, TokenRing>;

impl Algorithm for TokenRing {
    const NAME: &str = "token-ring";
    const ABOUT: &str = "Le Lann's token, circling the nodes in order of id: n messages a lap, wanted or not";

    type Options = TokenRingOptions;
    type Message = Token;
    /// The end of an idle hold.
    type Timer = ();

    fn prepare(options: &mut TokenRingOptions, setup: &Setup) -> Result<Profile, Invalid> {
        // A request may wait for a whole lap, in which each pass may need a route found.
        let pass = options.idle_hold + setup.hop_time() * 100;
        Ok(super::routed().with_tokens().with_patience(Duration::from_secs(60) + pass * setup.nodes()))
    }

    fn new(ctx: &mut Ctx) -> Self {
        let mut node = TokenRing { holds: false };
        if ctx.me() == NodeId(0) && ctx.restarts() == 0 {
            node.receive(ctx, ctx.me(), Token);
        }
        node
    }

    fn receive(&mut self, ctx: &mut Ctx, _: NodeId, _: Token) {
        self.holds = true;
        ctx.token_taken(TOKEN);
        if ctx.is_waiting() { ctx.enter() } else { ctx.set_timer((), ctx.options().idle_hold) }
    }

    fn request(&mut self, ctx: &mut Ctx) {
        if self.holds {
            ctx.cancel_timer(());
            ctx.enter();
        }
    }

    fn release(&mut self, ctx: &mut Ctx) {
        self.pass_on(ctx);
    }

    fn timer(&mut self, ctx: &mut Ctx, (): ()) {
        self.pass_on(ctx);
    }
}

impl TokenRing {
    fn pass_on(&mut self, ctx: &mut Ctx) {
        let next = NodeId((ctx.me().0 + 1) % ctx.nodes());
        if next != ctx.me() {
            self.holds = false;
            ctx.token_passed(TOKEN, next);
            ctx.send_reliably(next, Token);
        }
    }
}
