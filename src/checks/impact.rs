//! What each crash and each silenced radio actually hit.

use std::collections::BTreeMap;

use super::Findings;
use crate::faults::{FaultId, Faults, Harm};
use crate::id::NodeId;
use crate::kernel::time::Time;
use crate::observe::{Event, Observation};

const COUNTS: [&str; 5] = ["nodes_hit", "requests_hit", "sections_hit", "tokens_hit", "leaders_hit"];

#[derive(Clone, Copy, Default)]
struct Role {
    waiting: bool,
    inside: bool,
    tokens: u64,
    leads: bool,
}

pub(crate) struct Impact {
    strikes: BTreeMap<(Time, NodeId), FaultId>,
    /// Only of nodes that will be struck.
    roles: BTreeMap<NodeId, Role>,
    counts: BTreeMap<FaultId, [u64; COUNTS.len()]>,
}

impl Impact {
    pub fn new(faults: &Faults) -> Impact {
        let mut impact = Impact { strikes: BTreeMap::new(), roles: BTreeMap::new(), counts: BTreeMap::new() };
        for incident in &faults.incidents {
            if let Harm::Node(node, _) = incident.harm {
                impact.strikes.insert((incident.during.start, node), incident.id);
                impact.roles.insert(node, Role::default());
                impact.counts.insert(incident.id, Default::default());
            }
        }
        impact
    }

    pub fn follow(&mut self, observations: &[Observation]) {
        for &Observation { time, node, ref event } in observations {
            let Some(role) = self.roles.get_mut(&node) else { continue };
            match *event {
                Event::Request { .. } => role.waiting = true,
                Event::Enter { .. } => (role.waiting, role.inside) = (false, true),
                Event::Exit { .. } => role.inside = false,
                Event::TokenTaken(_) => role.tokens += 1,
                Event::TokenPassed { .. } | Event::TokenDestroyed(_) => role.tokens = role.tokens.saturating_sub(1),
                Event::Leader(leader) => role.leads = leader == Some(node),
                Event::Status { from, to } => {
                    let struck = self.strikes.get(&(time, node)).filter(|_| to > from);
                    if let Some(counts) = struck.and_then(|id| self.counts.get_mut(id)) {
                        let hit = [1, role.waiting.into(), role.inside.into(), role.tokens, role.leads.into()];
                        counts.iter_mut().zip(hit).for_each(|(count, hit)| *count += hit);
                    }
                    if !to.is_running() {
                        *role = Role::default();
                    }
                }
                Event::Fact(_) | Event::Detail(..) | Event::Captured(_) => {}
            }
        }
    }

    pub fn conclude(self, findings: &mut Findings) {
        for (id, counts) in self.counts {
            COUNTS.iter().zip(counts).for_each(|(name, count)| findings.set(format!("faults.{id}.{name}"), count));
        }
    }
}
