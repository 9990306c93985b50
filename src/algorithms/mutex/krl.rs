//! KRL (Walter, Cao and Mohanty; §3.3 of Derhab's thesis): Reverse Link with k tokens.
//!
//! Requests find only the tokens that lie downhill, so others may stay idle. With forwarding, an idle token wanders.

use super::reverse_link::Variant;
use crate::algorithm::Setup;
use crate::{Duration, Invalid};

pub(crate) struct Krl;

impl Variant for Krl {
    const NAME: &str = "krl";
    const ABOUT: &str = "Walter, Cao and Mohanty's k-mutual exclusion: Reverse Link with `tokens` tokens";

    type Options = ();

    fn prepare(_: &mut (), setup: &Setup) -> Result<u32, Invalid> {
        tokens(setup)
    }
}

crate::options! {
    pub(crate) struct ForwardingOptions {
        /// How long an idle token stays before it moves on. Default: 10 hop times.
        dwell: Option<Duration> = None => Duration::from_micros(1)..;
    }
}

pub(crate) struct Forwarding;

impl Variant for Forwarding {
    const NAME: &str = "krl-forwarding";
    const ABOUT: &str = "KRL in which idle tokens keep moving, so that none is stranded where nobody asks";

    type Options = ForwardingOptions;

    fn prepare(options: &mut ForwardingOptions, setup: &Setup) -> Result<u32, Invalid> {
        options.dwell.get_or_insert(setup.hop_time() * 10);
        tokens(setup)
    }

    fn dwell(options: &ForwardingOptions) -> Option<Duration> {
        options.dwell
    }
}

fn tokens(setup: &Setup) -> Result<u32, Invalid> {
    let problem = format!("each token starts at a node of its own; give at most {}", setup.nodes());
    Invalid::unless(setup.tokens() <= setup.nodes(), "tokens", problem).map(|()| setup.tokens())
}
