//! All regions together, and what is done to them between two epochs.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use super::event::{Event, Kind, Slot};
use super::migration::Migrant;
use super::nodes::Loose;
use super::promises::Promises;
use super::{Cut, Lookahead, Region, RegionReport};
use crate::id::NodeId;
use crate::kernel::time::Time;
use crate::kernel::{Driver, EntityId, Failure, Synchronisation};
use crate::mobility::Movement;
use crate::observe::{Observation, Recorder};
use crate::space::Rect;
use crate::stack::Config;
use crate::stack::mac::Leads;
use crate::topology::LinkChange;

/// How much the regions had to do. It depends on the cut.
#[derive(Clone, Copy, Default)]
pub(crate) struct Effort {
    pub events: u64,
    pub migrations: u64,
    pub messages: u64,
}

pub(crate) struct Regions {
    driver: Driver<Region>,
    config: Arc<Config>,
    cut: Cut,
    directory: Arc<Vec<(EntityId, Slot)>>,
    migrations: u64,
}

impl Regions {
    pub fn new(
        config: &Arc<Config>,
        movement: &Movement,
        cut: Cut,
        (synchronisation, lookahead, threads): (Synchronisation, Lookahead, usize),
        recorder: impl Fn() -> Recorder,
    ) -> Result<Regions, Failure> {
        let leads = config.mac.leads(&config.phy);
        let leads = Leads { least: config.wires().map_or(leads.least, |wires| wires.delay.min(leads.least)), ..leads };
        // A parcel, unlike a signal, can cause a transmission as soon as it arrives.
        let dynamic = lookahead == Lookahead::Dynamic && !has_parcels(config);
        let region = |_| Region {
            config: Arc::clone(config),
            nodes: Default::default(),
            medium: Default::default(),
            promises: Promises::new(leads, dynamic),
            neighbours: Vec::new(),
            directory: Arc::default(),
            arrivals: Vec::new(),
            recorder: recorder(),
            outputs: Vec::new(),
            running: None,
        };
        let mut driver = Driver::new((0..cut.regions()).map(region).collect(), synchronisation, threads)?;
        driver.map(|me, region, queue| {
            for id in NodeId::all(config.nodes).filter(|id| cut.owner(movement.starts[id.index()]) == me) {
                let slot = region.nodes.push(Loose::new(id, movement.track(id)));
                queue.push(Kind::Status.stamp(Time::ZERO, id, 0), Event::Status(slot));
            }
        });
        Ok(Regions { driver, config: Arc::clone(config), cut, directory: Arc::default(), migrations: 0 })
    }

    pub fn interrupt_on(&mut self, flag: Arc<AtomicBool>) {
        self.driver.interrupt_on(flag);
    }

    /// Runs one epoch. On the ideal network, `links` are its changes and `pairs` are those in range at any time in it.
    pub fn run(
        &mut self,
        epoch: Range<Time>,
        links: &[LinkChange],
        pairs: impl Iterator<Item = (NodeId, NodeId)>,
    ) -> Result<(), Failure> {
        let (several, ideal) = (self.cut.regions() > 1, self.config.mac.is_ideal());
        if several {
            self.migrate(epoch.start);
        }
        let grounds = self.driver.map(|_, region, queue| {
            region.immigrate(queue);
            if ideal { Rect::EMPTY } else { region.survey(queue, &epoch) }
        });
        if has_parcels(&self.config) && (several || !ideal || self.directory.is_empty()) {
            self.publish_directory();
        }
        if several {
            self.driver.disconnect_all();
            self.connect_addressees(pairs);
            self.connect_listeners(&grounds, epoch.start);
        }
        if ideal {
            links.iter().for_each(|change| self.give_notice(change));
        }
        self.driver.run_until(epoch.end)
    }

    fn migrate(&mut self, now: Time) {
        let cut = &self.cut;
        let migrants: Vec<Vec<Migrant>> = self.driver.map(|me, region, queue| region.emigrate(me, queue, cut, now));
        for migrant in migrants.into_iter().flatten() {
            self.migrations += 1;
            self.driver.parts(migrant.to).0.arrivals.push(migrant);
        }
    }

    fn publish_directory(&mut self) {
        let mut directory = vec![(EntityId(0), 0); self.config.nodes as usize];
        for me in self.driver.ids() {
            (0..).zip(&self.driver.parts(me).0.nodes.ids).for_each(|(slot, id)| directory[id.index()] = (me, slot));
        }
        self.directory = Arc::new(directory);
        self.driver.ids().for_each(|me| self.driver.parts(me).0.directory = Arc::clone(&self.directory));
    }

    /// Connects the regions whose nodes may send each other parcels.
    fn connect_addressees(&mut self, pairs: impl Iterator<Item = (NodeId, NodeId)>) {
        let stations = NodeId::all(self.config.wires().map_or(0, |wires| wires.stations));
        let wired = stations.clone().flat_map(|a| stations.clone().map(move |b| (a, b)));
        for (a, b) in wired.chain(pairs.take_while(|_| self.config.mac.is_ideal())) {
            let (a, b) = (self.directory[a.index()].0, self.directory[b.index()].0);
            self.driver.connect(a, b);
            self.driver.connect(b, a);
        }
    }

    /// Connects the regions that may hear each other, and addresses announced frames to them anew.
    fn connect_listeners(&mut self, grounds: &[Rect], now: Time) {
        let cutoff = self.config.channel.ranges.cutoff.0;
        for (me, ground) in self.driver.ids().zip(grounds) {
            let others = self.driver.ids().zip(grounds.iter().copied()).filter(|(other, _)| *other != me);
            let neighbours: Vec<_> = others.clone().filter(|(_, theirs)| theirs.is_near(ground, cutoff)).collect();
            neighbours.iter().for_each(|(other, _)| self.driver.connect(me, *other));
            let region = self.driver.parts(me).0;
            region.neighbours = neighbours;
            // Its sender may have moved on since, so it can reach regions that are no neighbours.
            for signal in region.announcements(now).cloned().collect::<Vec<_>>() {
                for (other, _) in others.clone().filter(|(_, theirs)| signal.reaches(theirs, &self.config)) {
                    self.driver.parts(other).1.push(signal.onset_stamp(), Event::Announced(Box::new(signal.clone())));
                }
            }
        }
        self.driver.map(|_, region, queue| region.renew_promises(queue));
    }

    fn give_notice(&mut self, &LinkChange { time, a, b, a_to_b, b_to_a }: &LinkChange) {
        for (node, peer, reached, heard) in [(a, b, a_to_b, b_to_a), (b, a, b_to_a, a_to_b)] {
            let (region, slot) = self.directory[node.index()];
            let stamp = Kind::Link.stamp(time, node, peer.0.into());
            self.driver.parts(region).1.push(stamp, Event::Link { slot, peer, reached, heard });
        }
    }

    /// Moves what was observed since the last call into `merged`, in order of time, node and that node's own order.
    pub fn take_observations(&mut self, merged: &mut Vec<Observation>) {
        merged.clear();
        self.driver.ids().for_each(|me| merged.append(&mut self.driver.parts(me).0.recorder.observations));
        // Stable, and within an epoch a node's observations are all in one region.
        merged.sort_by_key(|observation| (observation.time, observation.node));
    }

    pub fn end_warm_up(&mut self, now: Time) {
        self.driver.map(|_, region, _| {
            region.recorder.reset();
            region.nodes.end_warm_up(&region.config, now);
        });
    }

    /// After an interruption: the time that every region has reached.
    pub fn rewind_to_slowest(&mut self) -> Time {
        self.driver.rewind_to_slowest()
    }

    /// Lets go of copies of packets that have moved on, so that only those truly in flight are left.
    pub fn tidy(&mut self, now: Time) {
        self.driver
            .map(|_, region, _| region.nodes.cold.iter_mut().flat_map(|n| &mut n.stack).for_each(|s| s.tidy(now)));
    }

    pub fn finalize(self) -> (Vec<RegionReport>, Effort) {
        let (events, messages) =
            self.driver.counts().fold((0, 0), |sum, (events, sent)| (sum.0 + events, sum.1 + sent));
        (self.driver.finalize(), Effort { events, messages, migrations: self.migrations })
    }
}

/// Whether nodes address each other directly, on the ideal network or over wires.
fn has_parcels(config: &Config) -> bool {
    config.mac.is_ideal() || config.wires().is_some()
}
