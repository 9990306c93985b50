//! Random waypoint: go to a uniform point at a uniform speed, pause, and repeat.

use super::{Mobility, Path, Traveller, Waypoint};
use crate::kernel::time::{Duration, Time};
use crate::options::Invalid;
use crate::space::Point;
use crate::units::Speed;

/// Keeps a tiny terrain and a huge speed from making legs without end.
const SHORTEST_LEG: Duration = Duration::from_millis(1);

crate::options! {
    pub(crate) struct RandomWaypoint {
        /// The least speed of a leg.
        min_speed: Speed = Speed(1.0) => Speed(0.0)..=Speed(1e6);
        /// The greatest speed of a leg.
        max_speed: Speed = Speed(10.0) => Speed(0.0)..=Speed(1e6);
        /// The rest at each waypoint. Nodes move first.
        pause: Duration = Duration::ZERO;
    }
}

impl Mobility for RandomWaypoint {
    const NAME: &str = "random-waypoint";
    const ABOUT: &str = "Straight legs to uniform points at uniform speeds, with pauses";

    fn validate(&self) -> Result<Vec<Invalid>, Invalid> {
        let problem = format!("it is below min_speed, {}; raise it or lower min_speed", self.min_speed);
        Invalid::unless(self.min_speed <= self.max_speed, "max_speed", problem)?;
        let decays = self.min_speed.0 == 0.0 && self.max_speed.0 > 0.0;
        let warning = "with 0 the mean speed falls throughout the run and has no steady state; 1 m/s avoids that";
        Ok(decays.then(|| Invalid::new("min_speed", warning)).into_iter().collect())
    }

    fn path(&self, Traveller { start, terrain, mut random, .. }: Traveller) -> Path {
        let RandomWaypoint { min_speed, max_speed, pause } = *self;
        let first = Waypoint { time: Time::ZERO, point: start };
        let mut here = first;
        let legs = std::iter::from_fn(move || {
            let point = Point { z: start.z, ..terrain.point(random.unit(), random.unit()) };
            let speed = random.uniform(min_speed.0, max_speed.0);
            let time = here.time + Duration::from_secs_f64(here.point.distance(point) / speed).max(SHORTEST_LEG);
            here = Waypoint { time: time + pause, point };
            (speed > 0.0 && here.time < Time::NEVER).then_some([Waypoint { time, point }, here])
        });
        Box::new(std::iter::once(first).chain(legs.flatten()))
    }
}
