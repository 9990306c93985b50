//! Warnings about scenarios that are legal, but that a user is unlikely to have meant.

use serde_json::Value;

use crate::id::NodeId;
use crate::options::Invalid;
use crate::stack::Config;
use crate::topology::Reach;

/// A bare number is in watts, but few radios send with several.
pub(super) fn bare_power(keys: &Value) -> Option<Invalid> {
    let watts = keys["radio"]["tx_power"].as_f64().filter(|watts| *watts > 2.0)?;
    Some(Invalid::new("radio.tx_power", format!("a bare number is in watts; write \"{watts} dBm\" or \"{watts} W\"")))
}

pub(super) fn forgotten_routing(keys: &Value, config: &Config, reach: &Reach) -> Option<Invalid> {
    let Reach::Disk(movement, range) = reach else { return None };
    if config.router.is_some() || !keys["routing"]["protocol"].is_null() {
        return None;
    }
    let flows = config.flows.iter().map(|flow| [flow.source, flow.destination]);
    let mut pairs = flows.chain(config.transfers.list.iter().map(|transfer| [transfer.source, transfer.destination]));
    let start = |node: NodeId| movement.starts[node.index()];
    let [from, to] = pairs.find(|&[from, to]| to != NodeId::BROADCAST && start(from).distance(start(to)) > range.0)?;
    let problem =
        format!("node {from} starts out of range of node {to}, and nothing relays; name a protocol such as \"aodv\"");
    Some(Invalid::new("routing.protocol", problem))
}
