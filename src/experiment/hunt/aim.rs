//! Aiming a fault at a telling moment of a rehearsal. A run is the same up to its first difference, so the moment
//! comes again.

use super::trial::spread;
use crate::faults::{Effect, Harm, Incident, Links, Status};
use crate::id::NodeId;
use crate::kernel::random::Random;
use crate::kernel::time::{Duration, Time};
use crate::observe::{Event, Observation};
use crate::scenario::Scenario;
use crate::scenario::faults::Survey;
use crate::scenario::faults::options::FaultKind;

/// About the time of one hop, in seconds, on either MAC.
const HOP: f64 = 0.005;
const MOMENTS: [&str; 7] = ["entry", "exit", "request", "token_in_flight", "token_taken", "leader", "fact"];

pub(super) struct Marksman<'a> {
    nodes: u32,
    survey: Survey<'a>,
    random: &'a mut Random,
    longest: Duration,
    moment: &'static str,
    time: Time,
    protagonist: NodeId,
    /// Whom the protagonist is dealing with, if anyone.
    other: Option<NodeId>,
}

fn moment(observation: &Observation) -> Option<(&'static str, NodeId, Option<NodeId>)> {
    let node = observation.node;
    Some(match observation.event {
        Event::Enter { .. } => ("entry", node, None),
        Event::Exit { .. } => ("exit", node, None),
        Event::Request { .. } => ("request", node, None),
        Event::TokenPassed { to, .. } => ("token_in_flight", node, Some(to)),
        Event::TokenTaken(_) => ("token_taken", node, None),
        Event::Leader(leader) => ("leader", leader.unwrap_or(node), Some(node).filter(|_| leader != Some(node))),
        Event::Fact(_) => ("fact", node, None),
        _ => return None,
    })
}

/// To the microsecond, so that it reads well.
fn span(seconds: f64) -> Duration {
    Duration::from_micros((seconds * 1e6).ceil() as u64)
}

impl<'a> Marksman<'a> {
    /// Picks the latest moment of a random sort. No fault will last longer than `longest`.
    pub fn new(
        scenario: &'a Scenario,
        seen: &[Observation],
        horizon: Time,
        longest: Duration,
        random: &'a mut Random,
    ) -> Self {
        let survey = Survey::new(&scenario.reach);
        let latest = |sort| seen.iter().rev().find_map(|o| moment(o).filter(|m| m.0 == sort).map(|m| (m, o.time)));
        let mut moments: Vec<_> = MOMENTS.into_iter().filter_map(latest).collect();
        moments.push((("anywhere", survey.node(random), None), horizon));
        let ((moment, protagonist, other), time) = moments[random.below(moments.len() as u64) as usize];
        // Mostly within the hops that follow; sometimes well after, or just before.
        let time = match random.below(8) {
            0 => time - span(spread(random, HOP / 10.0, HOP * 4.0)),
            1 | 2 => time + span(spread(random, HOP, longest.as_secs_f64().min(2.0))),
            _ => time + span(spread(random, HOP / 50.0, HOP * 4.0)),
        };
        let time = Time::ZERO + span(time.as_secs_f64());
        Marksman { nodes: scenario.config.nodes, survey, random, longest, moment, time, protagonist, other }
    }

    pub fn moment(&self) -> &'static str {
        self.moment
    }

    pub fn shoot(&mut self, kinds: &[FaultKind]) -> Vec<Incident> {
        let kind = kinds[self.random.below(kinds.len() as u64) as usize];
        let mut duration = self.duration();
        let harms = match kind {
            FaultKind::Crash if self.random.chance(0.3) => {
                // Several at once, soon back: what quorums and their leases must survive.
                duration = span(spread(self.random, HOP / 5.0, HOP * 100.0));
                let share = self.random.uniform(0.3, 1.0);
                let struck =
                    NodeId::all(self.nodes).filter(|node| *node != self.protagonist && self.random.chance(share));
                struck.map(|node| Harm::Node(node, Status::Crashed)).collect()
            }
            FaultKind::Crash => {
                duration = if self.random.chance(0.2) { Duration::FOREVER } else { duration };
                vec![Harm::Node(self.victim(), Status::Crashed)]
            }
            FaultKind::RadioOff => vec![Harm::Node(self.victim(), Status::RadioOff)],
            FaultKind::Cut => self.link().map(|link| Harm::Links(link, Effect::Cut)).into_iter().collect(),
            FaultKind::Partition => vec![Harm::Links(self.sides(), Effect::Cut)],
            FaultKind::Loss | FaultKind::Delay | FaultKind::Duplicate => vec![self.disturbance(kind)],
        };
        harms.into_iter().map(|harm| Incident { id: 0, during: self.time..self.time + duration, harm }).collect()
    }

    /// Half are long enough for timeouts to fire.
    fn duration(&mut self) -> Duration {
        let longest = self.longest.as_secs_f64();
        let shortest = if self.random.chance(0.5) { HOP / 5.0 } else { longest / 30.0 };
        span(spread(self.random, shortest, longest))
    }

    fn victim(&mut self) -> NodeId {
        match self.random.below(5) {
            0 => self.survey.node(self.random),
            1 | 2 => self.other.unwrap_or(self.protagonist),
            _ => self.protagonist,
        }
    }

    fn link(&mut self) -> Option<Links> {
        let near = self.survey.neighbours(self.protagonist, self.time);
        let (from, to) = match self.other.filter(|other| near.contains(other) && self.random.chance(0.7)) {
            Some(other) => (self.protagonist, other),
            None => {
                let from = self.victim();
                (from, self.survey.neighbour(from, self.time, self.random)?)
            }
        };
        let (from, to) = if self.random.chance(0.5) { (from, to) } else { (to, from) };
        Some(Links::Between { from, to, one_way: self.random.chance(0.3) })
    }

    fn sides(&mut self) -> Links {
        let victim = self.victim();
        let company = match self.random.below(3) {
            0 => return self.survey.halves(self.time, self.random),
            1 => Vec::new(),
            _ => self.survey.neighbours(victim, self.time).into_iter().filter(|_| self.random.chance(0.5)).collect(),
        };
        Links::around(company.into_iter().chain([victim]), self.nodes)
    }

    fn disturbance(&mut self, kind: FaultKind) -> Harm {
        let links = self.random.chance(0.5).then(|| self.link()).flatten().unwrap_or(Links::All);
        let rate = [0.1, 0.3, 0.5, 1.0][self.random.below(4) as usize];
        let effect = match kind {
            FaultKind::Loss => Effect::Loss { rate, acks_only: self.random.chance(0.3) },
            FaultKind::Delay => Effect::Delay { rate, most: span(spread(self.random, HOP, 2.0)) },
            _ => Effect::Duplicate { rate },
        };
        Harm::Links(links, effect)
    }
}
