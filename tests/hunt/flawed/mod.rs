//! Small algorithms with a flaw that an option switches on. Each flaw is a known mistake with that algorithm.

mod permissions;
mod token;
mod votes;

use terrane::{NodeId, Registry};

/// Smaller is older, and wins.
type Stamp = (u64, NodeId);

pub fn registry() -> Registry {
    Registry::standard()
        .with_algorithm::<permissions::Permissions>()
        .with_algorithm::<token::Passing>()
        .with_algorithm::<votes::Votes>()
}

terrane::choice! {
    pub enum Flaw {
        None = "none",
        PresentClock = "present-clock",
        IdleClock = "idle-clock",
        NoSecondRequest = "no-second-request",
        IdleHolderKeeps = "idle-holder-keeps",
        ForgetsToken = "forgets-token",
        TakesTokenBack = "takes-token-back",
        FailsNewcomerOnly = "fails-newcomer-only",
    }
}

terrane::options! {
    pub struct Options {
        /// The mistake.
        flaw: Flaw = Flaw::None;
        /// Whether a permission stays where it was last used, as in the look-ahead algorithm.
        look_ahead: bool = false;
    }
}

/// These messages need no names or sizes of their own.
macro_rules! message {
    ($type:ty) => {
        impl terrane::algorithm::Message for $type {
            fn name(&self) -> &'static str {
                "message"
            }

            fn bytes(&self) -> u32 {
                16
            }
        }
    };
}
use message;
