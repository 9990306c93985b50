//! SUMO's floating car data. It is read as a stream, and only the samples of the wanted window are kept.

use std::io::Read;
use std::ops::Range;

use quick_xml::XmlVersion;
use quick_xml::events::{BytesStart, Event};
use rustc_hash::FxHashMap;

use super::{number, time, too_many_nodes};
use crate::id::NodeId;
use crate::kernel::time::{Duration, Time};
use crate::mobility::{Coordinates, Recorded, TraceOptions, Waypoint};
use crate::scenario::text::Text;
use crate::scenario::{LineError, limits};
use crate::space::{FURTHEST, Point, Rect};

const METRES_PER_DEGREE: f64 = 6_371_000.0 * std::f64::consts::PI / 180.0;
/// A vehicle is still there at the instant of its last sample.
const INSTANT: Duration = Duration::from_nanos(1);

struct Vehicle {
    name: String,
    path: Vec<Waypoint>,
    absences: Vec<Range<Time>>,
    /// The time step of its latest sample.
    step: u64,
}

#[derive(Default)]
struct Fleet {
    /// In order of appearance.
    vehicles: Vec<Vehicle>,
    /// By id. Persons and containers have ids of their own, which may repeat those of vehicles.
    places: [FxHashMap<String, usize>; 3],
    now: Option<Time>,
    step: u64,
    /// Whether the leading comment says that SUMO was asked for degrees.
    says_degrees: bool,
    /// The distance covered according to the `speed` attributes, and according to the positions.
    driven: f64,
    displaced: f64,
}

pub(super) fn read(text: Text, options: &TraceOptions) -> Result<Recorded, LineError> {
    let (mut fleet, window) = (Fleet::default(), options.window());
    let mut reader = quick_xml::Reader::from_reader(text.all.take(0));
    let (mut buffer, mut line, mut depth) = (Vec::new(), 1, 0);
    loop {
        line += buffer.iter().filter(|byte| **byte == b'\n').count();
        buffer.clear();
        reader.get_mut().set_limit(limits::LINE_BYTES);
        let (event, refuse) = (reader.read_event_into(&mut buffer), |problem: String| LineError::at(line, problem));
        if reader.get_mut().limit() == 0 {
            return Err(refuse(format!("an element is longer than the limit of {} MiB", limits::LINE_BYTES >> 20)));
        }
        let event = event.map_err(|error| refuse(format!("it is not well-formed XML, or is cut short: {error}")))?;
        match &event {
            Event::Start(element) | Event::Empty(element) => match (depth, element.name().0) {
                (0, "fcd-export") => {}
                (0, other) => {
                    return Err(refuse(format!(
                        "expected <fcd-export>, from SUMO's --fcd-output, found <{other:.40}>"
                    )));
                }
                (1, "timestep") if fleet.now.is_some_and(|now| now > window.end) => break,
                (1, "timestep") => fleet.begin_step(element, window.start).map_err(refuse)?,
                (1.., "vehicle") => fleet.sample(0, element).map_err(refuse)?,
                (1.., "person") => fleet.sample(1, element).map_err(refuse)?,
                (1.., "container") => fleet.sample(2, element).map_err(refuse)?,
                (limits::DEPTH.., _) => {
                    return Err(refuse(format!("elements nest deeper than the limit of {}", limits::DEPTH)));
                }
                _ => {}
            },
            Event::Comment(comment) => fleet.says_degrees |= comment.contains("fcd-output.geo value=\"true\""),
            Event::End(_) => depth -= 1,
            Event::Eof if depth > 0 => {
                return Err(refuse("it ends before </fcd-export>, as when SUMO is stopped; close its elements".into()));
            }
            Event::Eof => break,
            _ => {}
        }
        depth += usize::from(matches!(event, Event::Start(_)));
    }
    fleet.record(options).map_err(LineError::whole)
}

/// Seconds, or `[d:]h:m:s` as with SUMO's `--human-readable-time`.
fn clock(text: &str) -> Result<Time, String> {
    if !(1..=3).contains(&text.matches(':').count()) {
        return time(text.trim());
    }
    let parts = text.rsplit(':').zip([1.0, 60.0, 3600.0, 86_400.0]);
    super::instant(parts.map(|(part, seconds)| Ok(number(part, f64::MAX)? * seconds)).sum::<Result<f64, String>>()?)
}

impl Fleet {
    fn begin_step(&mut self, element: &BytesStart, from: Time) -> Result<(), String> {
        let given = element.try_get_attribute("time").map_err(|error| error.to_string())?;
        let time = clock(&given.ok_or("the time step has no `time`")?.value)?;
        if let Some(before) = self.now.replace(time).filter(|before| *before >= time) {
            return Err(format!("the time step at {time} does not come after the one at {before}"));
        }
        self.step += 1;
        if time <= from {
            self.vehicles.clear();
            self.places.iter_mut().for_each(FxHashMap::clear);
        }
        Ok(())
    }

    fn sample(&mut self, kind: usize, element: &BytesStart) -> Result<(), String> {
        let (mut id, mut x, mut y, mut z, mut speed) = (None, None, None, 0.0, 0.0);
        for attribute in element.attributes().with_checks(false) {
            let attribute = attribute.map_err(|error| format!("it is not well-formed XML: {error}"))?;
            let metres = || number(attribute.value.trim(), FURTHEST);
            match attribute.key.0 {
                "id" => id = Some(attribute.normalized_value(XmlVersion::Explicit1_0).map_err(|e| e.to_string())?),
                "x" => x = Some(metres()?),
                "y" => y = Some(metres()?),
                "z" => z = metres()?,
                "speed" => speed = metres().unwrap_or(0.0),
                _ => {}
            }
        }
        let (Some(id), Some(x), Some(y)) = (id, x, y) else {
            return Err("a sample needs `id`, `x` and `y`; include them in SUMO's --fcd-output.attributes".into());
        };
        let here = Waypoint { time: self.now.ok_or("a sample must be inside a <timestep>")?, point: Point { x, y, z } };
        let Some(&place) = self.places[kind].get(&*id) else { return self.admit(kind, &id, here) };

        let vehicle = &mut self.vehicles[place];
        let last = vehicle.path[vehicle.path.len() - 1];
        match self.step - std::mem::replace(&mut vehicle.step, self.step) {
            0 => return Err(format!("`{id:.40}` is in this time step twice")),
            1 => {
                self.driven += speed * (here.time - last.time).as_secs_f64();
                // The short way round, should they be degrees across the date line.
                let east = (x - last.point.x).abs();
                self.displaced += east.min((360.0 - east).abs()) + (y - last.point.y).abs();
            }
            _ => {
                vehicle.absences.push(last.time + INSTANT..here.time);
                vehicle.path.push(Waypoint { time: here.time, point: last.point });
            }
        }
        // A wait needs only its two ends.
        if matches!(vehicle.path[..], [.., before, last] if before.point == here.point && last.point == here.point) {
            vehicle.path.pop();
        }
        vehicle.path.push(here);
        Ok(())
    }

    fn admit(&mut self, kind: usize, id: &str, here: Waypoint) -> Result<(), String> {
        if self.vehicles.len() == limits::NODES as usize {
            return Err(too_many_nodes() + "; cut the trace with mobility.from and mobility.until");
        }
        self.places[kind].insert(id.into(), self.vehicles.len());
        let absences = (here.time > Time::ZERO).then_some(Time::ZERO..here.time).into_iter().collect();
        self.vehicles.push(Vehicle { name: id.into(), path: vec![here], absences, step: self.step });
        Ok(())
    }

    fn coordinates(&self, bounds: Rect, given: Option<Coordinates>) -> Result<Coordinates, String> {
        let could_be_degrees =
            bounds.west.abs().max(bounds.east) <= 180.0 && bounds.south.abs().max(bounds.north) <= 90.0;
        let extent = bounds.width().max(bounds.height());
        match given {
            Some(Coordinates::Degrees) if !could_be_degrees => {
                Err("its x and y are too large for degrees; leave out mobility.coordinates".into())
            }
            Some(given) => Ok(given),
            None if !could_be_degrees => Ok(Coordinates::Metres),
            None if self.driven > 1.0 && self.displaced > 0.0 => {
                Ok(if self.driven > 1000.0 * self.displaced { Coordinates::Degrees } else { Coordinates::Metres })
            }
            None if self.says_degrees => Ok(Coordinates::Degrees),
            None if extent > 0.0 && extent < 1.0 => Err("its x and y all lie within 1 of each other and may be \
                longitude and latitude; set mobility.coordinates to \"degrees\" or \"metres\""
                .into()),
            None => Ok(Coordinates::Metres),
        }
    }

    fn record(mut self, options: &TraceOptions) -> Result<Recorded, String> {
        let window = options.window();
        self.vehicles.retain(|vehicle| {
            vehicle.path[0].time <= window.end && vehicle.path.last().is_some_and(|last| last.time >= window.start)
        });
        if self.vehicles.is_empty() {
            let whole = window == (Time::ZERO..Time::NEVER);
            return Err(format!(
                "it holds no vehicle{}",
                if whole { "" } else { " from mobility.from to mobility.until" }
            ));
        }
        let bounds = Rect::around(self.vehicles.iter().flat_map(|vehicle| &vehicle.path).map(|sample| sample.point));
        let coordinates = self.coordinates(bounds, options.coordinates)?;
        let mut trace = Recorded::default();
        for (node, Vehicle { name, mut path, absences, .. }) in (0..).map(NodeId).zip(self.vehicles) {
            let gone = path[path.len() - 1].time + INSTANT..Time::NEVER;
            trace.absences.extend(absences.into_iter().chain([gone]).map(|span| (node, span.start, span.end)));
            path.shrink_to_fit();
            trace.paths.push(path);
            trace.names.push(name);
        }
        if coordinates == Coordinates::Degrees {
            project(&mut trace, bounds);
        }
        Ok(trace)
    }
}

/// Equirectangular, true at the middle latitude, with the south-west corner at the origin.
fn project(trace: &mut Recorded, mut bounds: Rect) {
    if bounds.width() > 180.0 {
        // It straddles the date line.
        let western = trace.paths.iter_mut().flatten().filter(|sample| sample.point.x < 0.0);
        western.for_each(|sample| sample.point.x += 360.0);
        bounds = trace.bounds();
    }
    let shrink = libm::cos(((bounds.south + bounds.north) / 2.0).to_radians());
    for Waypoint { point, .. } in trace.paths.iter_mut().flatten() {
        point.x = (point.x - bounds.west) * METRES_PER_DEGREE * shrink;
        point.y = (point.y - bounds.south) * METRES_PER_DEGREE;
    }
}
