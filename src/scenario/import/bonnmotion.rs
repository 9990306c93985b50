//! BonnMotion's own format: a line for each node, of times and the points that it arrives at.

use super::{instant, number, too_many_nodes};
use crate::id::NodeId;
use crate::kernel::time::Time;
use crate::mobility::{Recorded, Waypoint};
use crate::scenario::text::{Text, contents};
use crate::scenario::{LineError, limits};
use crate::space::{FURTHEST, Point};

/// What follows `t x y` in each group of numbers. Only the `.params` file says.
#[derive(Clone, Copy, Default)]
struct Shape {
    z: bool,
    status: bool,
}

impl Shape {
    fn size(self) -> usize {
        3 + usize::from(self.z) + usize::from(self.status)
    }

    fn check(self, numbers: &[f64]) -> Result<(), String> {
        if !numbers.len().is_multiple_of(self.size()) {
            let group = format!("t x y{}{}", if self.z { " z" } else { "" }, if self.status { " status" } else { "" });
            return Err(format!("its {} numbers are not whole groups of `{group}`", numbers.len()));
        }
        let mut before = 0.0;
        for group in numbers.chunks(self.size()) {
            instant(group[0])?;
            if group[0] < std::mem::replace(&mut before, group[0]) {
                return Err(format!("the time {} is earlier than the one before it", group[0]));
            } else if let Some(far) = group[1..].iter().find(|metres| metres.abs() > FURTHEST) {
                return Err(format!("{far:e} is beyond the limit of {FURTHEST} m"));
            }
        }
        Ok(())
    }
}

/// The name of the `.params` file that goes with a movement file.
pub(crate) fn parameters_name(movements: &str) -> Option<String> {
    let unpacked = movements.strip_suffix(".gz").unwrap_or(movements);
    unpacked.strip_suffix(".movements").map(|stem| format!("{stem}.params"))
}

pub(super) fn read(text: Text, parameters: Option<&str>, warnings: &mut Vec<LineError>) -> Result<Recorded, LineError> {
    let mut lines: Vec<(usize, Vec<f64>)> = Vec::new();
    text.lines(|line, content| {
        if lines.len() == limits::NODES as usize {
            return Err(too_many_nodes());
        }
        lines.push((line, content.split_whitespace().map(|word| number(word, f64::MAX)).collect::<Result<_, _>>()?));
        Ok(())
    })?;
    let fits = |shape: Shape| {
        let check = |(line, numbers): &(usize, Vec<f64>)| shape.check(numbers).map_err(|e| LineError::at(*line, e));
        lines.iter().try_for_each(check).map(|()| shape)
    };
    let parameter = |key: &str| {
        let mut pairs = contents(parameters?).filter_map(|(_, line)| line.split_once('='));
        pairs.find(|pair| pair.0.trim() == key).map(|pair| pair.1.trim())
    };
    let shape = if parameters.is_some() {
        fits(Shape { z: parameter("J") == Some("3D"), status: parameter("model") == Some("DisasterArea") })?
    } else {
        fits(Shape::default()).or_else(|error| {
            let guess =
                "its numbers come in fours and are read as `t x y z`; if the last is a status, add the .params file";
            warnings.push(LineError::whole(guess));
            fits(Shape { z: true, status: false }).map_err(|_| error)
        })?
    };
    if let Some(count) = parameter("nn").filter(|count| count.parse() != Ok(lines.len())) {
        warnings.push(LineError::whole(format!("it has {} node(s), but its .params file says {count}", lines.len())));
    }

    let mut trace = Recorded::default();
    for (node, (_, numbers)) in (0..).map(NodeId).zip(lines) {
        let (mut path, mut off_since) = (Vec::with_capacity(numbers.len() / shape.size()), None);
        for group in numbers.chunks(shape.size()) {
            let time = instant(group[0]).map_err(LineError::whole)?;
            let point = Point { x: group[1], y: group[2], z: if shape.z { group[3] } else { 0.0 } };
            path.push(Waypoint { time, point });
            match group.last().filter(|_| shape.status) {
                Some(2.0) => off_since = off_since.or(Some(time)),
                Some(1.0) => trace.silences.extend(off_since.take().map(|off| (node, off, time))),
                _ => {}
            }
        }
        trace.silences.extend(off_since.map(|off| (node, off, Time::NEVER)));
        trace.paths.push(path);
    }
    Ok(trace)
}
