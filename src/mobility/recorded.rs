//! Movement that was read from a file, or listed.

use std::sync::Arc;

use super::{Paths, Traveller, Waypoint};
use crate::id::NodeId;
use crate::kernel::time::{Duration, Time};
use crate::options::{Invalid, Setting};
use crate::space::{Point, Rect};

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

crate::options! {
    pub(crate) struct ListedPaths {
        /// For each node, its waypoints in order of time, as `[t, x, y]` or `[t, x, y, z]` in seconds and metres.
        paths: Vec<Vec<Vec<f64>>> = Vec::new();
    }
}

impl ListedPaths {
    pub fn record(&self) -> Result<Recorded, Invalid> {
        let waypoint = |numbers: &Vec<f64>| {
            let (seconds, place) = numbers.split_first().filter(|(seconds, _)| **seconds >= 0.0)?;
            let point = Point::read(&place.into()).ok()?;
            Some(Waypoint { time: Time::ZERO + Duration::from_secs_f64(*seconds), point })
        };
        let path = |(node, listed): (usize, &Vec<Vec<f64>>)| {
            let path = listed.iter().map(waypoint).collect::<Option<Vec<_>>>();
            let problem =
                format!("node {node} needs at least one waypoint, each as [t, x, y], in order of time from 0");
            path.filter(|path| !path.is_empty() && path.is_sorted_by_key(|waypoint| waypoint.time))
                .ok_or_else(|| Invalid::new(format!("paths.{node}"), problem))
        };
        Invalid::unless(
            !self.paths.is_empty(),
            "paths",
            "it is missing; add a line such as paths = [[[0, 0, 0], [60, 500, 0]]]",
        )?;
        Ok(Recorded {
            paths: self.paths.iter().enumerate().map(path).collect::<Result<_, _>>()?,
            ..Recorded::default()
        })
    }
}
