//! The diameter and the greatest degree of the true graph, in which the bounds of algorithms are stated.

use super::{Findings, ratio};
use crate::id::NodeId;
use crate::kernel::time::{Duration, Time};
use crate::topology::{Graph, LinkChange};

const SAMPLE: Duration = Duration::from_secs(1);

pub(crate) struct Shape {
    nodes: u32,
    graph: Graph,
    next: Time,
    /// The diameter and the degree, unless the graph has changed since.
    known: Option<[u64; 2]>,
    sums: [u64; 2],
    samples: u64,
}

impl Shape {
    pub fn new(nodes: u32, start: Time) -> Shape {
        Shape { nodes, graph: Graph::new(nodes), next: start, known: None, sums: [0; 2], samples: 0 }
    }

    pub fn follow(&mut self, links: &[LinkChange]) {
        for change in links {
            self.sample_before(change.time);
            if self.graph.set(change.a, change.b, change.a_to_b && change.b_to_a) {
                self.known = None;
            }
        }
    }

    /// The diameter of a graph in parts is that of its widest part.
    fn sample_before(&mut self, end: Time) {
        while self.next < end {
            let [diameter, degree] = *self.known.get_or_insert_with(|| {
                let hops = NodeId::all(self.nodes).flat_map(|node| self.graph.distances(node)).flatten();
                let degrees = NodeId::all(self.nodes).map(|node| self.graph.neighbours(node).len());
                [hops.max().unwrap_or(0).into(), degrees.max().unwrap_or(0) as u64]
            });
            self.sums = [self.sums[0] + diameter, self.sums[1] + degree];
            (self.samples, self.next) = (self.samples + 1, self.next + SAMPLE);
        }
    }

    pub fn conclude(mut self, end: Time, findings: &mut Findings) {
        self.sample_before(end);
        for (name, sum) in ["network.diameter", "network.greatest_degree"].into_iter().zip(self.sums) {
            findings.set(name, ratio(sum as f64, self.samples as f64));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_chain_that_closes_into_a_ring_and_gains_a_chord() {
        let at = |secs| Time::ZERO + Duration::from_secs(secs);
        let link = |(t, a, b)| LinkChange { time: at(t), a: NodeId(a), b: NodeId(b), a_to_b: true, b_to_a: true };
        let (mut shape, mut findings) = (Shape::new(4, Time::ZERO), Findings::default());
        shape.follow(&[(0, 0, 1), (0, 1, 2), (0, 2, 3), (5, 0, 3), (8, 0, 2)].map(link));
        shape.conclude(at(10), &mut findings);
        assert_eq!([findings.get("network.diameter"), findings.get("network.greatest_degree")], [2.5, 2.2]);
    }
}
