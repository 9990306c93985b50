//! `mutex.safety`: never more than k nodes inside one resource.

use std::collections::BTreeSet;

use super::{Findings, Judge, World};
use crate::id::NodeId;
use crate::observe::{Check, Event, Observation};

#[derive(Clone, Default)]
struct Resource {
    /// In order of entry.
    inside: Vec<NodeId>,
    /// Up to k + 1 of the nodes that have asked.
    rivals: BTreeSet<NodeId>,
}

pub(super) struct Safety {
    admits: usize,
    resources: Vec<Resource>,
    entered_now: Vec<u32>,
    entries: u64,
    overlaps: u64,
    first: Option<Check>,
}

impl Safety {
    pub fn new(admits: u32, resources: u32) -> Safety {
        let resources = vec![Resource::default(); resources as usize];
        Safety { admits: admits as usize, resources, entered_now: Vec::new(), entries: 0, overlaps: 0, first: None }
    }
}

impl Judge for Safety {
    fn observe(&mut self, &Observation { node, ref event, .. }: &Observation, _: &World) {
        match *event {
            Event::Request { resource } => {
                let rivals = &mut self.resources[resource as usize].rivals;
                rivals.extend((rivals.len() <= self.admits).then_some(node));
            }
            Event::Enter { resource } => {
                self.resources[resource as usize].inside.push(node);
                self.entered_now.push(resource);
                self.entries += 1;
            }
            Event::Exit { resource, .. } => self.resources[resource as usize].inside.retain(|other| *other != node),
            Event::Status { to, .. } if !to.is_running() => {
                self.resources.iter_mut().for_each(|resource| resource.inside.retain(|other| *other != node));
            }
            _ => {}
        }
    }

    /// Only now, so that leaving and entering at one instant is no overlap, whichever node has the lower id.
    fn instant_over(&mut self, world: &World) {
        for resource in self.entered_now.drain(..) {
            let inside = &self.resources[resource as usize].inside;
            if let [earlier @ .., last] = &inside[..]
                && inside.len() > self.admits
            {
                self.overlaps += 1;
                self.first.get_or_insert_with(|| {
                    let earlier: Vec<_> = earlier.iter().map(NodeId::to_string).collect();
                    let story =
                        format!("nodes {} and {last} were inside together at {}", earlier.join(", "), world.now);
                    Check::violated(world.now, inside.clone(), story).with("resource", resource)
                });
            }
        }
    }

    fn conclude(self: Box<Self>, _: &World, findings: &mut Findings) {
        let Safety { admits, entries, .. } = *self;
        let check = match self.first {
            Some(violation) => violation.with("overlaps", self.overlaps),
            None if entries == 0 => Check::undecided("nobody entered"),
            None if self.resources.iter().all(|resource| resource.rivals.len() <= admits) => {
                Check::undecided(format!("no more than {admits} node(s) ever asked, so it could not fail"))
            }
            None => Check::held(format!("never more than {admits} inside, over {entries} entries")),
        };
        findings.checks.insert("mutex.safety".into(), check.with("entries", entries));
    }
}
