//! Non-persistent CSMA: send if the medium is idle, or else look again after a backoff.

use super::frame::Format;
use super::station::{Station, StationOptions};
use crate::stack::env::Env;

pub(crate) struct Csma {
    pub(super) station: Station,
}

impl Csma {
    pub fn new(env: &Env, options: StationOptions) -> Csma {
        Csma { station: Station::new(env, options) }
    }

    pub fn timer(&mut self, env: &mut Env) {
        // A radio that is off resumes the station when it is back.
        if !self.station.expires(env.now) || self.station.next_hop().is_none() || env.radio.is_deaf() {
            return;
        }
        if env.radio.is_busy(&env.config.channel) {
            self.station.back_off(env, env.now);
        } else {
            self.station.send_data(env, Format::Csma, env.now + env.config.phy.turnaround);
        }
    }
}
