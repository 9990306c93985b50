//! Movement that is reflected at the edges of the terrain, and at a floor and a ceiling.

use std::ops::RangeInclusive;

use super::{Path, SHORTEST_LEG, Waypoint};
use crate::kernel::time::{Duration, Time};
use crate::space::{Point, Rect};

fn axes(point: Point) -> [f64; 3] {
    [point.x, point.y, point.z]
}

/// `steer` gives the velocity of each `interval` as if there were no walls. A reflection mirrors all later velocities
/// too, so it leaves their statistics as they are. A start outside the walls moves them.
pub(super) fn path(
    start: Point,
    (terrain, altitudes): (Rect, RangeInclusive<f64>),
    interval: Duration,
    mut steer: impl FnMut() -> Point + Send + 'static,
) -> Path {
    let ground = terrain.union(Rect::at(start));
    let low = [ground.west, ground.south, altitudes.start().min(start.z)];
    let high = [ground.east, ground.north, altitudes.end().max(start.z)];
    let (mut mirror, mut heading, mut turn_at) = ([1.0; 3], [0.0; 3], Time::ZERO);
    let next = move |here: &Waypoint| {
        if here.time >= turn_at {
            (heading, turn_at) = (axes(steer()), here.time + interval);
        }
        let (from, velocity) = (axes(here.point), [0, 1, 2].map(|axis| heading[axis] * mirror[axis]));
        let to_wall = [0, 1, 2].map(|axis| match velocity[axis] {
            0.0 => Duration::FOREVER,
            speed => Duration::from_secs_f64((if speed > 0.0 { high[axis] } else { low[axis] } - from[axis]) / speed),
        });
        let span = to_wall.into_iter().min()?.max(SHORTEST_LEG).min(turn_at - here.time);
        let [x, y, z] = [0, 1, 2].map(|axis| {
            if to_wall[axis] <= span {
                mirror[axis] = -mirror[axis];
            }
            (from[axis] + velocity[axis] * span.as_secs_f64()).clamp(low[axis], high[axis])
        });
        Some(Waypoint { time: here.time + span, point: Point { x, y, z } }).filter(|next| next.time < Time::NEVER)
    };
    Box::new(std::iter::successors(Some(Waypoint { time: Time::ZERO, point: start }), next))
}
