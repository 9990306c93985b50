//! Movement that was read from a file.

use std::sync::Arc;

use super::{Paths, Traveller, Waypoint};
use crate::id::NodeId;
use crate::kernel::time::Time;
use crate::space::Rect;

#[derive(Debug, Default)]
pub(crate) struct Recorded {
    /// By node; none is empty.
    pub paths: Vec<Vec<Waypoint>>,
    /// Spans during which a node's radio is off.
    pub silences: Vec<(NodeId, Time, Time)>,
    /// Spans during which a node does not exist.
    pub absences: Vec<(NodeId, Time, Time)>,
}

impl Recorded {
    pub fn bounds(&self) -> Rect {
        Rect::around(self.paths.iter().flatten().map(|waypoint| waypoint.point))
    }

    pub fn replay(self: Arc<Self>) -> Paths {
        Arc::new(move |Traveller { node, .. }| {
            let trace = Arc::clone(&self);
            Box::new((0..).map_while(move |step| trace.paths[node.index()].get(step).copied()))
        })
    }
}
