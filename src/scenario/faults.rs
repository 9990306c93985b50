//! `[[faults]]`: what goes wrong, and when.

use std::ops::Range;

use super::ground::Ground;
use super::{Reader, known_node};
use crate::faults::{Effect, FaultId, Faults, LinkFault, Links, Outage, Status};
use crate::id::NodeId;
use crate::kernel::time::{Duration, Time};
use crate::options::{Invalid, Table};
use crate::space::{Point, Rect};

const INSTANT: Duration = Duration::from_nanos(1);

crate::choice! {
    pub(crate) enum FaultKind {
        Crash = "crash",
        RadioOff = "radio-off",
        Cut = "cut",
        Partition = "partition",
        Loss = "loss",
        Delay = "delay",
        Duplicate = "duplicate",
    }
}

crate::options! {
    pub(crate) struct CrashOptions {
        /// The node that loses all but its stable storage. Required.
        node: Option<NodeId> = None;
        /// When. Required.
        at: Option<Duration> = None;
        /// It boots again after this long. Default: never.
        restart_after: Option<Duration> = None => INSTANT..;
    }
}

crate::options! {
    pub(crate) struct SpanOptions {
        /// When it begins.
        at: Duration = Duration::ZERO;
        /// How long it lasts. Default: to the end.
        duration: Option<Duration> = None => INSTANT..;
    }
}

crate::options! {
    pub(crate) struct RadioOffOptions {
        /// The node that goes on running but neither sends nor hears. Required.
        node: Option<NodeId> = None;
    }
}

crate::options! {
    pub(crate) struct LinkChoice {
        /// The two nodes of the link. Required for a cut; otherwise the default is every link.
        link: Option<[NodeId; 2]> = None;
        /// Only frames from the first node to the second are hit.
        one_way: bool = false;
    }
}

crate::options! {
    pub(crate) struct PartitionOptions {
        /// Lists of nodes. Nothing passes between two lists, or between a list and the nodes in none.
        groups: Option<Vec<Vec<NodeId>>> = None;
        /// Instead of groups, two opposite corners: the nodes inside when the fault begins are cut off from the rest.
        area: Option<[Point; 2]> = None;
    }
}

crate::options! {
    pub(crate) struct RateOptions {
        /// The probability that a frame is hit.
        rate: f64 = 1.0 => 0.0..=1.0;
    }
}

crate::options! {
    pub(crate) struct LossOptions {
        /// The frame arrives and only its acknowledgement is lost.
        acks_only: bool = false;
    }
}

crate::options! {
    pub(crate) struct DelayOptions {
        /// A datagram takes up to this much longer on each hop, so that later ones may overtake it.
        max_delay: Duration = Duration::from_secs(1);
    }
}

/// Gathers the faults of a scenario.
struct Schedule<'a> {
    ground: &'a Ground,
    ideal: bool,
    outages: Vec<Outage>,
    on_links: Vec<LinkFault>,
}

pub(super) fn read(root: &mut Table, reader: &mut Reader, ground: &Ground, ideal: bool) -> Result<Faults, Invalid> {
    let mut schedule = Schedule { ground, ideal, outages: Vec::new(), on_links: Vec::new() };
    root.list("faults", |id, table| {
        if schedule.add(id, table)? >= reader.end {
            reader.warnings.push(table.invalid("at", "the fault begins after the end of the run"));
        }
        Ok(())
    })?;
    if let Some(trace) = &ground.trace {
        for (spans, status) in [(&trace.silences, Status::RadioOff), (&trace.absences, Status::Absent)] {
            schedule.outages.extend(spans.iter().map(|&(node, from, to)| Outage { node, during: from..to, status }));
        }
    }
    Ok(Faults::new(schedule.outages, schedule.on_links))
}

fn span(at: Duration, duration: Option<Duration>) -> Range<Time> {
    Time::ZERO + at..Time::ZERO + at + duration.unwrap_or(Duration::FOREVER)
}

impl Schedule<'_> {
    fn node(&self, table: &Table, key: &str, node: Option<NodeId>) -> Result<NodeId, Invalid> {
        known_node(table, key, table.require(key, node, "0")?, self.ground.movement.nodes())
    }

    /// Returns when the fault begins.
    fn add(&mut self, id: FaultId, table: &mut Table) -> Result<Time, Invalid> {
        let kind = table.get("kind")?;
        let kind = table.require("kind", kind, "\"crash\"")?;
        if kind == FaultKind::Crash {
            let CrashOptions { node, at, restart_after } = table.read()?;
            let (node, during) =
                (self.node(table, "node", node)?, span(table.require("at", at, "\"30 s\"")?, restart_after));
            self.outages.push(Outage { node, during: during.clone(), status: Status::Crashed });
            return Ok(during.start);
        }
        let SpanOptions { at, duration } = table.read()?;
        let during = span(at, duration);
        let (links, effect) = match kind {
            FaultKind::Crash | FaultKind::RadioOff => {
                let RadioOffOptions { node } = table.read()?;
                let node = self.node(table, "node", node)?;
                self.outages.push(Outage { node, during, status: Status::RadioOff });
                return Ok(Time::ZERO + at);
            }
            FaultKind::Partition => (self.sides(table, during.start)?, Effect::Cut),
            FaultKind::Cut => (self.links(table, true)?, Effect::Cut),
            FaultKind::Loss => {
                let (RateOptions { rate }, LossOptions { acks_only }) = (table.read()?, table.read()?);
                (self.links(table, false)?, Effect::Loss { rate, acks_only })
            }
            FaultKind::Delay | FaultKind::Duplicate if !self.ideal => {
                return Err(table.invalid("kind", format!("\"{}\" needs mac.protocol = \"ideal\"", kind.name())));
            }
            FaultKind::Delay => {
                let (RateOptions { rate }, DelayOptions { max_delay }) = (table.read()?, table.read()?);
                (self.links(table, false)?, Effect::Delay { rate, most: max_delay })
            }
            FaultKind::Duplicate => {
                (self.links(table, false)?, Effect::Duplicate { rate: table.read::<RateOptions>()?.rate })
            }
        };
        self.on_links.push(LinkFault { id, during, links, effect });
        Ok(Time::ZERO + at)
    }

    fn links(&self, table: &mut Table, required: bool) -> Result<Links, Invalid> {
        let LinkChoice { link, one_way } = table.read()?;
        if link.is_none() && !required && !one_way {
            return Ok(Links::All);
        }
        let [from, to] = table.require("link", link, "[0, 1]")?;
        if from == to {
            return Err(table.invalid("link", "a link joins two different nodes"));
        }
        Ok(Links::Between {
            from: self.node(table, "link", Some(from))?,
            to: self.node(table, "link", Some(to))?,
            one_way,
        })
    }

    fn sides(&self, table: &mut Table, at: Time) -> Result<Links, Invalid> {
        let movement = &self.ground.movement;
        match table.read()? {
            PartitionOptions { groups: Some(groups), area: None } => {
                let mut sides = vec![0; movement.nodes() as usize];
                for (side, node) in
                    (1..).zip(&groups).flat_map(|(side, group)| group.iter().map(move |node| (side, *node)))
                {
                    if ![0, side]
                        .contains(&std::mem::replace(&mut sides[self.node(table, "groups", Some(node))?.index()], side))
                    {
                        return Err(table.invalid("groups", format!("node {node} is in two of them")));
                    }
                }
                Ok(Links::Across(sides))
            }
            PartitionOptions { groups: None, area: Some(corners) } => {
                let inside = |node| Rect::around(corners).contains(movement.track(node).position(at));
                Ok(Links::Across(NodeId::all(movement.nodes()).map(|node| inside(node).into()).collect()))
            }
            _ => table
                .reject_unknown(&[])
                .and(Err(table.invalid("", "give one of `groups` and `area`, such as groups = [[0, 1]]"))),
        }
    }
}
