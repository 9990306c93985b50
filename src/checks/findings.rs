//! Metrics, histograms and verdicts, as they are gathered for the summary.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::id::NodeId;
use crate::kernel::time::Time;
use crate::observe::Histograms;

/// What a run showed about a property.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    /// The run put it to the test, and it held.
    Held,
    /// It failed.
    Violated,
    /// The run never put it to the test.
    Undecided,
}

impl Verdict {
    /// As the summary spells it.
    pub fn name(self) -> &'static str {
        match self {
            Verdict::Held => "held",
            Verdict::Violated => "violated",
            Verdict::Undecided => "undecided",
        }
    }
}

/// A verdict with its evidence.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Check {
    /// The verdict.
    pub verdict: Verdict,
    /// Why, in a sentence.
    pub explanation: String,
    /// When it was first violated, in seconds.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub time_s: Option<f64>,
    /// The nodes that violated it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub nodes: Vec<NodeId>,
    /// Whatever else the check reports.
    #[serde(flatten)]
    pub evidence: Map<String, Value>,
}

impl Check {
    fn new(verdict: Verdict, explanation: impl Into<String>) -> Check {
        Check { verdict, explanation: explanation.into(), time_s: None, nodes: Vec::new(), evidence: Map::new() }
    }

    pub(crate) fn held(explanation: impl Into<String>) -> Check {
        Check::new(Verdict::Held, explanation)
    }

    pub(crate) fn undecided(explanation: impl Into<String>) -> Check {
        Check::new(Verdict::Undecided, explanation)
    }

    pub(crate) fn violated(time: Time, nodes: Vec<NodeId>, explanation: impl Into<String>) -> Check {
        Check { time_s: Some(time.as_secs_f64()), nodes, ..Check::new(Verdict::Violated, explanation) }
    }

    pub(crate) fn with(mut self, key: &str, value: impl Into<Value>) -> Check {
        self.evidence.insert(key.into(), value.into());
        self
    }
}

/// None where it is undefined.
pub(crate) fn ratio(numerator: f64, denominator: f64) -> Option<f64> {
    (denominator != 0.0).then(|| numerator / denominator)
}

#[derive(Default)]
pub(crate) struct Findings {
    /// Numbers, or null.
    pub metrics: BTreeMap<String, Value>,
    pub histograms: Histograms,
    pub checks: BTreeMap<String, Check>,
    /// The per-node table, by column.
    pub columns: Vec<(&'static str, Vec<Option<f64>>)>,
    /// The table of measures over time, by column.
    pub timeline: Vec<(&'static str, Vec<Option<f64>>)>,
}

impl Findings {
    pub fn set(&mut self, metric: impl Into<String>, value: impl Into<Value>) {
        self.metrics.insert(metric.into(), value.into());
    }

    /// Zero if it is not there.
    pub fn get(&self, metric: &str) -> f64 {
        self.metrics.get(metric).and_then(Value::as_f64).unwrap_or(0.0)
    }

    /// Sets `metric` to the sum of the `numerator` metrics over the `denominator`.
    pub fn divide(&mut self, metric: &str, numerator: &[&str], denominator: &str) {
        self.set(metric, ratio(numerator.iter().map(|name| self.get(name)).sum(), self.get(denominator)));
    }
}
