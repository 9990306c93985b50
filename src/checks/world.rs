//! What is true of the whole network at one instant, for judges to consult.

use std::sync::Arc;

use super::{CheckOptions, Findings, ratio};
use crate::faults::{Effect, Faults};
use crate::kernel::time::{Duration, Time};
use crate::observe::{Event, Observation};
use crate::stack::Config;
use crate::topology::{Components, LinkChange};

pub(super) struct World {
    pub now: Time,
    pub nodes: u32,
    pub warm_up: Time,
    pub patience: Duration,
    /// Of the links that work both ways. A node that is down is alone in its component.
    pub components: Components,
    /// Nodes that are crashed or absent.
    pub down: u32,
    /// Whether any node has lost its state.
    pub crashed: bool,
    faults: Arc<Faults>,
    last_change: Time,
    was_partitioned: bool,
    partitions: u64,
    partitioned: Duration,
    /// The number of components, integrated over nanoseconds.
    component_time: u128,
}

impl World {
    pub fn new(config: &Config, options: &CheckOptions) -> World {
        World {
            now: Time::ZERO,
            nodes: config.nodes,
            warm_up: config.warm_up,
            patience: options.patience.unwrap_or(CheckOptions::usual_patience(config.nodes)),
            components: Components::new(config.nodes),
            down: 0,
            crashed: false,
            faults: Arc::clone(&config.faults),
            last_change: Time::ZERO,
            was_partitioned: false,
            partitions: 0,
            partitioned: Duration::ZERO,
            component_time: 0,
        }
    }

    pub fn is_measuring(&self) -> bool {
        self.now >= self.warm_up
    }

    /// Among the running nodes.
    pub fn parts(&self) -> u32 {
        self.components.count() - self.down
    }

    /// Since when no link or node has changed and no fault has been losing or disturbing frames.
    pub fn calm_since(&self) -> Time {
        let disturbances = self.faults.on_links.iter().filter(|f| f.effect != Effect::Cut && f.during.start < self.now);
        disturbances.map(|fault| fault.during.end.min(self.now)).fold(self.last_change, Time::max)
    }

    /// Whether every node is running and connected, and has been calm for long enough that progress is owed.
    pub fn is_settled(&self) -> bool {
        self.components.count() == 1 && self.now - self.calm_since() >= self.patience
    }

    pub fn advance(&mut self, now: Time) {
        let measured = now - self.now.max(self.warm_up);
        if measured > Duration::ZERO {
            let partitioned = self.parts() > 1;
            self.partitions += u64::from(partitioned && !self.was_partitioned);
            self.partitioned += measured * partitioned.into();
            self.component_time += u128::from(measured.as_nanos()) * u128::from(self.parts());
            self.was_partitioned = partitioned;
        }
        self.now = now;
    }

    pub fn change_link(&mut self, change: &LinkChange) {
        self.components.set(change.a, change.b, change.a_to_b && change.b_to_a);
        self.last_change = self.now;
    }

    pub fn observe(&mut self, observation: &Observation) {
        if let Event::Status { from, to } = observation.event {
            self.down = self.down + u32::from(!to.is_running()) - u32::from(!from.is_running());
            self.crashed |= !to.is_running();
            self.last_change = self.now;
        }
    }

    pub fn report(&self, findings: &mut Findings) {
        let measured = (self.now - self.warm_up).as_nanos() as f64;
        findings.set("network.partitions", self.partitions);
        findings.set("network.partitioned_s", self.partitioned.as_secs_f64());
        findings.set("network.partitioned_share", ratio(self.partitioned.as_nanos() as f64, measured));
        findings.set("network.mean_components", ratio(self.component_time as f64, measured));
    }
}
