//! Distributed algorithms: the [`Algorithm`] trait, and what an algorithm can do through its [`Context`].
//!
//! Every algorithm that Terrane ships is written on this module alone.
//!
//! ```
//! use terrane::algorithm::{Algorithm, Context, Message, Profile, Setup};
//! use terrane::testing::Script;
//! use terrane::{Invalid, NodeId, Registry};
//!
//! #[derive(Clone, Debug)]
//! struct Claim(NodeId);
//!
//! impl Message for Claim {
//!     fn name(&self) -> &'static str { "Claim" }
//!     fn bytes(&self) -> u32 { 4 }
//! }
//!
//! struct Greatest(NodeId);
//!
//! impl Algorithm for Greatest {
//!     const NAME: &str = "greatest";
//!     const ABOUT: &str = "The greatest id that was ever heard of leads";
//!     type Options = ();
//!     type Message = Claim;
//!     type Timer = ();
//!
//!     fn prepare(_: &mut (), _: &Setup) -> Result<Profile, Invalid> {
//!         Ok(Profile::election(None).with_links())
//!     }
//!     fn new(ctx: &mut Context<Self>) -> Self {
//!         ctx.set_leader(Some(ctx.me()));
//!         Greatest(ctx.me())
//!     }
//!     fn link_up(&mut self, ctx: &mut Context<Self>, peer: NodeId) {
//!         ctx.send(peer, Claim(self.0));
//!     }
//!     fn receive(&mut self, ctx: &mut Context<Self>, _from: NodeId, Claim(leader): Claim) {
//!         if leader > self.0 {
//!             self.0 = leader;
//!             ctx.set_leader(Some(leader));
//!             ctx.neighbours().to_vec().into_iter().for_each(|peer| ctx.send(peer, Claim(leader)));
//!         }
//!     }
//! }
//!
//! let story = Script::line("greatest", 4).registry(Registry::standard().with_algorithm::<Greatest>()).run();
//! story.assert_correct();
//! assert_eq!(story.leader(0), Some(3));
//! ```

mod context;
mod host;
mod profile;
mod property;
mod workload;

pub use context::Context;
pub(crate) use host::{AlgorithmModel, Hosted, Input, Lower};
pub use profile::Profile;
pub(crate) use profile::{Problem, Quorums, Routes, Wires};
pub(crate) use property::Inspector;
pub use property::{Network, Property};
pub(crate) use workload::{Load, ScriptedRequest, WorkloadOptions};

pub use super::message::{Class, Message};
pub use super::setup::Setup;
use crate::id::NodeId;
pub use crate::observe::Token;
use crate::options::{Invalid, Options};

/// A distributed algorithm at one node: a state machine that sees only what reaches it.
///
/// Handlers run one at a time and take no simulated time. A crash drops the value; a restart makes a new one.
#[expect(unused_variables, reason = "the default handlers do nothing")]
pub trait Algorithm: Sized + Send + 'static {
    /// The value of `algorithm.name`.
    const NAME: &str;
    /// One line for `terrane list`.
    const ABOUT: &str;

    /// Its keys in `[algorithm]`: a struct from [`options!`](crate::options!), or `()`.
    type Options: Options;
    /// What its instances send each other.
    type Message: Message + Clone;
    /// The names of its timers.
    type Timer: PartialEq + Send;

    /// Runs once, before the simulation. It says what the algorithm solves and needs, refuses options that cannot
    /// work and fills in derived ones.
    fn prepare(options: &mut Self::Options, setup: &Setup) -> Result<Profile, Invalid>;

    /// The node boots, or restarts after a crash. No link is open yet.
    fn new(ctx: &mut Context<Self>) -> Self;

    /// A message arrived. `from` is the node that sent it, however many hops away.
    fn receive(&mut self, ctx: &mut Context<Self>, from: NodeId, message: Self::Message);

    /// Mutual exclusion: the application wants the critical section. Call [`Context::enter`] when it may go in.
    fn request(&mut self, ctx: &mut Context<Self>) {}

    /// Mutual exclusion: the application has left the critical section.
    fn release(&mut self, ctx: &mut Context<Self>) {}

    /// A timer expired.
    fn timer(&mut self, ctx: &mut Context<Self>, timer: Self::Timer) {}

    /// With links: one opened. Messages sent on it arrive in order and without gaps until it closes.
    fn link_up(&mut self, ctx: &mut Context<Self>, peer: NodeId) {}

    /// With links: one closed. The `unconfirmed` messages may or may not have arrived.
    fn link_down(&mut self, ctx: &mut Context<Self>, peer: NodeId, unconfirmed: Vec<Self::Message>) {}
}
