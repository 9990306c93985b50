//! The measures of chapter 6 of Derhab's thesis.

use std::collections::{BTreeMap, VecDeque};

use super::{Findings, Judge, World, ratio};
use crate::kernel::time::{Duration, Time};
use crate::observe::{Event, Histogram, Observation};

#[derive(Clone, Default)]
struct Node {
    waiting: Option<(Time, u32)>,
    requests: u64,
    entries: u64,
    waited: Duration,
    /// The ids of the tokens that it holds.
    tokens: Vec<u32>,
}

/// An exit that someone was waiting for.
#[derive(Clone)]
struct Exit {
    time: Time,
    /// The token that it freed, where there are several to tell apart.
    token: Option<u32>,
    /// That token's messages until then.
    passes: u64,
}

#[derive(Clone, Default)]
struct Resource {
    waiting: usize,
    /// Oldest first, and no more than there are nodes waiting.
    exits: VecDeque<Exit>,
}

#[derive(Default)]
pub(super) struct MutexMetrics {
    nodes: Vec<Node>,
    resources: Vec<Resource>,
    wait: Histogram,
    sync_delay: Histogram,
    several_tokens: bool,
    /// Token messages, end to end, by token where there are several.
    passes: BTreeMap<Option<u32>, u64>,
    sync_passes: u64,
    early_exits: u64,
}

impl MutexMetrics {
    pub fn new(nodes: u32, admits: u32, resources: u32) -> MutexMetrics {
        let (nodes, resources) = (vec![Node::default(); nodes as usize], vec![Resource::default(); resources as usize]);
        MutexMetrics { nodes, resources, several_tokens: admits > 1, ..MutexMetrics::default() }
    }
}

impl Judge for MutexMetrics {
    fn observe(&mut self, &Observation { time, node, ref event }: &Observation, world: &World) {
        let (node, measuring) = (&mut self.nodes[node.index()], world.is_measuring());
        match *event {
            Event::Request { resource } => {
                node.waiting = Some((time, resource));
                node.requests += u64::from(measuring);
                self.resources[resource as usize].waiting += 1;
            }
            Event::Enter { .. } => {
                let Some((since, resource)) = node.waiting.take() else { return };
                let resource = &mut self.resources[resource as usize];
                resource.waiting -= 1;
                let freed_for_it = |exit: &Exit| exit.token.is_none_or(|token| node.tokens.contains(&token));
                let exit = resource.exits.iter().position(freed_for_it).and_then(|place| resource.exits.remove(place));
                resource.exits.truncate(resource.waiting);
                if measuring {
                    node.entries += 1;
                    node.waited += time - since;
                    self.wait.record(time - since);
                    if let Some(exit) = exit {
                        self.sync_delay.record(time - exit.time);
                        self.sync_passes += self.passes.get(&exit.token).unwrap_or(&0) - exit.passes;
                    }
                }
            }
            Event::Exit { resource, early } => {
                let resource = &mut self.resources[resource as usize];
                if resource.waiting > resource.exits.len() {
                    let in_use = |token: &u32| resource.exits.iter().all(|exit| exit.token != Some(*token));
                    let token = node.tokens.iter().copied().find(in_use).filter(|_| self.several_tokens);
                    resource.exits.push_back(Exit { time, token, passes: *self.passes.get(&token).unwrap_or(&0) });
                }
                self.early_exits += u64::from(early && measuring);
            }
            Event::TokenTaken(token) if self.several_tokens => node.tokens.push(token.id),
            Event::TokenPassed { token, relayed, .. } => {
                node.tokens.retain(|&held| held != token.id);
                *self.passes.entry(self.several_tokens.then_some(token.id)).or_default() += u64::from(!relayed);
            }
            Event::Status { to, .. } if !to.is_running() => {
                node.tokens.clear();
                if let Some(resource) = node.waiting.take().map(|(_, resource)| &mut self.resources[resource as usize])
                {
                    resource.waiting -= 1;
                    resource.exits.truncate(resource.waiting);
                }
            }
            _ => {}
        }
    }

    /// The stack's counters are in `findings` already.
    fn conclude(self: Box<Self>, world: &World, findings: &mut Findings) {
        let entries: u64 = self.nodes.iter().map(|node| node.entries).sum();
        findings.set("mutex.requests", self.nodes.iter().map(|node| node.requests).sum::<u64>());
        findings.set("mutex.entries", entries);
        findings.set("mutex.early_exits", self.early_exits);
        for (metric, parts) in [
            ("mutex.messages_per_entry", &["algorithm.messages", "algorithm.repeats"][..]),
            ("mutex.first_messages_per_entry", &["algorithm.messages"]),
            ("mutex.hops_per_entry", &["algorithm.packets_sent"]),
            ("mutex.routing_packets_per_entry", &["routing.packets_sent"]),
            ("mutex.bytes_per_entry", &["algorithm.bytes_sent", "routing.bytes_sent", "control.bytes_sent"]),
            ("mutex.joules_per_entry", &["energy.total_j"]),
            ("mutex.joules_above_idle_per_entry", &["energy.above_idle_j"]),
        ] {
            findings.divide(metric, parts, "mutex.entries");
        }
        if world.stations > 0 {
            findings.divide("mutex.wired_messages_per_entry", &["algorithm.wired_messages"], "mutex.entries");
            findings.divide("mutex.wireless_messages_per_entry", &["algorithm.wireless_messages"], "mutex.entries");
        }
        let measured = (world.now - world.warm_up).as_secs_f64();
        findings.set("mutex.messages_per_s", ratio(findings.get("algorithm.messages"), measured));
        // Jain's index, over the nodes that asked.
        let competitors = self.nodes.iter().filter(|node| node.requests + node.entries > 0);
        let squares: f64 = competitors.clone().map(|node| node.entries as f64 * node.entries as f64).sum();
        findings.set("mutex.fairness", ratio(entries as f64 * entries as f64, competitors.count() as f64 * squares));
        let delays = self.sync_delay.percentiles().count as f64;
        findings.set(
            "mutex.sync_delay_messages",
            ratio(self.sync_passes as f64, delays).filter(|_| !self.passes.is_empty()),
        );

        let column = |value: fn(&Node) -> Option<f64>| self.nodes.iter().map(value).collect();
        findings.columns.extend([
            ("requests", column(|node| Some(node.requests as f64))),
            ("entries", column(|node| Some(node.entries as f64))),
            ("mean_wait_s", column(|node| ratio(node.waited.as_secs_f64(), node.entries as f64))),
        ]);
        findings.histograms.extend([("mutex.wait".into(), self.wait), ("mutex.sync_delay".into(), self.sync_delay)]);
    }
}
