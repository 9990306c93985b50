//! Readers of the files that other tools write. Formats are told by their content, since names say little.

mod bonnmotion;
mod flows_csv;
pub(crate) mod glomosim;
mod ns2_movement;
mod ns2_traffic;
mod sumo_fcd;
mod tcl;

pub(super) use bonnmotion::parameters_name;

use super::text::{Text, contents};
use super::traffic::FlowOptions;
use super::transfers::TransferOptions;
use super::{LineError, limits};
use crate::id::NodeId;
use crate::kernel::time::{Duration, Time};
use crate::mobility::{Recorded, TraceOptions, Waypoint};

#[derive(Clone, Copy, PartialEq)]
enum Format {
    Ns2,
    BonnMotion,
    Sumo,
    GloMoSim,
}

fn format(head: &str) -> Option<Format> {
    let (_, first) = contents(head).next()?;
    let is_scenario = first.starts_with(['[', '{']) || first.contains('=');
    match first.chars().next()? {
        '<' => Some(Format::Sumo),
        _ if is_scenario => None,
        '0'..='9' | '.' | '+' | '-' => Some(if first.contains('(') { Format::GloMoSim } else { Format::BonnMotion }),
        _ => contents(head).any(|(_, line)| line.contains("$n") || line.contains("Agent/")).then_some(Format::Ns2),
    }
}

/// Whether a file that begins so holds movement rather than a scenario.
pub(crate) fn is_movement(head: &str) -> bool {
    format(head).is_some()
}

pub(super) enum Moves {
    Whole(Recorded),
    /// For some nodes, where they go from wherever they are placed.
    Onward(std::collections::BTreeMap<NodeId, Vec<Waypoint>>),
}

/// `parameters` is the text of BonnMotion's `.params` file, if there is one.
pub(super) fn movement(
    text: Text,
    options: &TraceOptions,
    parameters: Option<&str>,
    warnings: &mut Vec<LineError>,
) -> Result<Moves, LineError> {
    let format = format(&text.head).unwrap_or(Format::Ns2);
    if options.coordinates.is_some() && format != Format::Sumo {
        return Err(LineError::whole("mobility.coordinates is for SUMO's FCD files, and this is none; leave it out"));
    }
    let mut trace = match format {
        Format::Ns2 => ns2_movement::read(text, warnings)?,
        Format::BonnMotion => bonnmotion::read(text, parameters, warnings)?,
        Format::Sumo => sumo_fcd::read(text, options)?,
        Format::GloMoSim => return glomosim::places::movement(text, warnings).map(Moves::Onward),
    };
    if options.window().start > trace.end() {
        warnings.push(LineError::whole(format!("it ends at {}, before mobility.from, so nothing moves", trace.end())));
    }
    trace.cut(&options.window());
    Ok(Moves::Whole(trace))
}

/// What a traffic file holds, each with its line.
#[derive(Default)]
pub(super) struct Traffic {
    pub flows: Vec<(usize, FlowOptions)>,
    pub transfers: Vec<(usize, TransferOptions)>,
    /// In bytes, for TCP.
    pub segment_and_window: Option<(u32, u32)>,
    pub warnings: Vec<LineError>,
}

impl Traffic {
    /// Warns at the first line that has this problem.
    fn doubt(&mut self, line: usize, problem: &str) {
        if self.warnings.iter().all(|warning| warning.problem != problem) {
            self.warnings.push(LineError::at(line, problem));
        }
    }
}

pub(super) fn traffic(text: &str) -> Result<Traffic, LineError> {
    if format(text) == Some(Format::Ns2) { ns2_traffic::read(text) } else { flows_csv::read(text) }
}

/// `limit` is in metres.
fn number(word: &str, limit: f64) -> Result<f64, String> {
    match word.parse::<f64>() {
        Ok(number) if number.abs() <= limit => Ok(number),
        Ok(number) if number.is_finite() => Err(format!("{word:.40} is beyond the limit of {limit} m")),
        _ => Err(format!("expected a finite number with a decimal point, found `{word:.40}`")),
    }
}

/// Times that no run reaches are all alike, so that sums of them cannot overflow.
fn instant(seconds: f64) -> Result<Time, String> {
    if seconds < 0.0 {
        return Err(format!("the time {seconds} is negative"));
    }
    Ok(Time::ZERO + Duration::from_secs_f64(seconds).min(limits::DURATION * 100))
}

fn time(word: &str) -> Result<Time, String> {
    instant(number(word, f64::MAX)?)
}

fn node_number(word: &str) -> Result<NodeId, String> {
    match word.parse::<u128>() {
        Ok(id) if id < limits::NODES.into() => Ok(NodeId(id as u32)),
        Ok(id) => Err(format!("node {id} is beyond the limit of {} nodes", limits::NODES)),
        Err(_) => Err(format!("expected a node number, counting from 0, found `{word:.40}`")),
    }
}

fn too_many_nodes() -> String {
    format!("it has more than the limit of {} nodes", limits::NODES)
}
