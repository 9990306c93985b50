//! Runs one of an algorithm's own properties.

use super::{Findings, Judge, World};
use crate::observe::{Check, Event, Observation};
use crate::stack::algorithm::Inspector;

pub(super) struct Own {
    pub property: Box<dyn Inspector>,
    pub verdict: Option<Check>,
}

impl Judge for Own {
    fn observe(&mut self, &Observation { node, ref event, .. }: &Observation, world: &World) {
        match event {
            Event::Fact(fact) if self.verdict.is_none() => {
                self.verdict = self.property.observe(&world.view(), node, fact)
            }
            Event::Status { to, .. } if !to.is_running() => self.property.node_down(node),
            _ => {}
        }
    }

    fn conclude(self: Box<Self>, world: &World, findings: &mut Findings) {
        let verdict = self.verdict.unwrap_or_else(|| self.property.conclude(&world.view()));
        let name = self.property.name();
        assert!(findings.checks.insert(name.into(), verdict).is_none(), "two checks are called `{name}`; rename yours");
    }
}
