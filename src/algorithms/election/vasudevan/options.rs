//! The keys of Vasudevan's election, and what follows from them.

use crate::algorithm::Setup;
use crate::algorithms::election::hundred_hops;
use crate::algorithms::election::values::Values;
use crate::{Duration, Invalid};

crate::options! {
    pub(crate) struct VasudevanOptions {
        /// Each node's value; the greatest leads, and the greater id breaks a tie. A list of whole numbers, "random",
        /// or the name of a file that lists them.
        values: Values = Values::Random;
        /// The time between a leader's heartbeats. Default: 100 hop times, and at least 1 s; 2 s on a radio.
        heartbeat: Option<Duration> = None => Duration::from_millis(1)..;
        /// A node starts an election after missing this many. Together they should outlast an election. Default: 3 on
        /// the ideal network, 5 on a radio.
        missed_beats: Option<u32> = None => 2..=1000;
        /// The time between probes of the neighbours that an electing node waits for. Default: 0.3 heartbeats on the
        /// ideal network, one on a radio.
        probe: Option<Duration> = None => Duration::from_micros(1)..;
    }
    derived {
        value_of: Vec<i64>;
        periods: Periods;
    }
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Periods {
    pub heartbeat: Duration,
    /// How long a leader may be silent, and an election may last.
    pub silence: Duration,
    pub probe: Duration,
}

impl VasudevanOptions {
    pub(super) fn resolve(&mut self, setup: &Setup) -> Result<(), Invalid> {
        self.value_of = self.values.resolve(setup)?;
        // On a radio broadcasts collide, and the messages of an election queue behind each other.
        let (pace, missed_beats, probe_tenths) = if setup.is_ideal() { (1, 3, 3) } else { (2, 5, 10) };
        let heartbeat = *self.heartbeat.get_or_insert(hundred_hops(setup) * pace);
        let silence = heartbeat * *self.missed_beats.get_or_insert(missed_beats);
        let probe = *self.probe.get_or_insert(heartbeat / 10 * probe_tenths);
        self.periods = Periods { heartbeat, silence, probe };
        Ok(())
    }
}
