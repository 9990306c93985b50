//! Karn's multiple access with collision avoidance: RTS, CTS and data, without carrier sense or acknowledgement.
//!
//! Whoever overhears an RTS keeps quiet for the CTS, and whoever overhears a CTS for the data.

use super::Failure;
use super::frame::{Format, Frame, Kind, MACA_BYTES};
use super::station::{Current, Station, StationOptions};
use crate::id::NodeId;
use crate::kernel::time::{Duration, Time};
use crate::observe::Counter;
use crate::radio::Phy;
use crate::stack::env::Env;

crate::options! {
    #[derive(Copy)]
    pub(crate) struct MacaOptions {
        /// Attempts at an RTS, after which the router is told.
        retry_limit: u32 = 16 => 1..;
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum State {
    /// Idle, backing off, or answering another station.
    Free,
    SendingRts,
    AwaitingCts,
    SendingData,
}

pub(crate) struct Maca {
    pub(super) station: Station,
    options: MacaOptions,
    state: State,
    /// The last station that was sent a CTS, and when its data will end.
    invited: (NodeId, Time),
}

/// From the end of an RTS to the end of its CTS.
pub(super) fn cts_time(phy: &Phy) -> Duration {
    phy.sifs + phy.airtime(MACA_BYTES, phy.basic_rate)
}

impl Maca {
    pub fn new(env: &Env, station: StationOptions, options: MacaOptions) -> Maca {
        Maca { station: Station::new(env, station), options, state: State::Free, invited: (env.me, Time::ZERO) }
    }

    pub fn timer(&mut self, env: &mut Env) -> Option<Failure> {
        if !self.station.expires(env.now) {
            return None;
        } else if self.state == State::AwaitingCts {
            return self.unanswered(env);
        }
        // The station is resumed when the radio is free again.
        let next_hop = self.station.next_hop().filter(|_| !env.radio.is_deaf())?;
        let (phy, quiet_until) = (&env.config.phy, env.radio.nav().max(self.invited.1));
        let on_air = env.now + phy.turnaround;
        if quiet_until > env.now {
            self.station.back_off(env, quiet_until);
        } else if next_hop != NodeId::BROADCAST {
            let bytes = self.station.take_turn(env, on_air)?.packet.bytes().saturating_add(MACA_BYTES);
            let reserves = cts_time(phy) + phy.sifs + phy.airtime(bytes, phy.data_rate);
            self.state = State::SendingRts;
            control(env, Kind::Rts, next_hop, reserves).transmit(env, on_air);
        } else if env.radio.is_busy(&env.config.channel) {
            // A broadcast has no handshake to guard it.
            self.station.back_off(env, env.now);
        } else {
            self.send_data(env, on_air);
        }
        None
    }

    fn send_data(&mut self, env: &mut Env, on_air: Time) {
        self.state = State::SendingData;
        self.station.send_data(env, Format::Maca, on_air);
    }

    fn unanswered(&mut self, env: &mut Env) -> Option<Failure> {
        self.state = State::Free;
        let mut given_up = None;
        // The router may have taken the packet back meanwhile.
        if let Some(current) = &mut self.station.current {
            current.attempts += 1;
            if current.attempts >= self.options.retry_limit {
                given_up = self.station.finish();
            }
            env.recorder.add(if given_up.is_some() { Counter::Failures } else { Counter::Retries }, 1);
        }
        self.station.back_off(env, env.now);
        given_up.map(|Current { next_hop, packet, .. }| Failure { next_hop, packet })
    }

    pub fn sent(&mut self, env: &mut Env) {
        match self.state {
            State::SendingRts => {
                self.state = State::AwaitingCts;
                self.station.wake(env, env.now + cts_time(&env.config.phy) + env.config.phy.slot);
            }
            State::SendingData => {
                self.state = State::Free;
                self.station.rest(env);
            }
            // It was a CTS.
            State::Free | State::AwaitingCts => self.station.resume(env),
        }
    }

    pub fn decoded(&mut self, env: &mut Env, frame: &Frame) {
        let phy = &env.config.phy;
        let may_invite = env.radio.nav() <= env.now && (self.invited.1 <= env.now || self.invited.0 == frame.from);
        let from_next_hop = self.station.current.as_ref().is_some_and(|current| current.next_hop == frame.from);
        match (&frame.kind, self.state) {
            (Kind::Rts, State::Free) if may_invite => {
                self.invited = (frame.from, env.now + frame.reserves);
                control(env, Kind::Cts, frame.from, frame.reserves - cts_time(phy)).transmit(env, env.now + phy.sifs);
            }
            (Kind::Cts, State::AwaitingCts) if from_next_hop => self.send_data(env, env.now + phy.sifs),
            _ => {}
        }
    }
}

fn control(env: &Env, kind: Kind, to: NodeId, reserves: Duration) -> Frame {
    Frame { from: env.me, to, reserves, rate: env.config.phy.basic_rate, format: Format::Maca, kind }
}
