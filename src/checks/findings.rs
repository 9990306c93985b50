//! Metrics, histograms and verdicts, as they are gathered for the summary.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::observe::{Check, Histograms};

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
