//! The JSON Schema of an experiment. The scenario's keys inside it are left to `terrane check`.

use serde_json::{Value, json};

use super::file::{ExperimentOptions, UntilOptions};
use super::slurm::SlurmOptions;
use crate::options::keys;
use crate::scenario::schema::{document, table};

pub(crate) fn schema() -> Value {
    let of_tables = |inner: Value| json!({ "type": "object", "additionalProperties": inner });
    let mut root = table(&keys::<ExperimentOptions>());
    for (name, about, mut schema) in [
        ("set", "Scenario keys, with their values at every point", json!({ "type": "object" })),
        (
            "vary",
            "Scenario keys, each with a list, or a range such as { from = 10, to = 50, step = 10 }",
            of_tables(json!({ "type": ["array", "object"], "minItems": 1 })),
        ),
        (
            "cases",
            "Named axes: each label with the scenario keys that it sets",
            of_tables(of_tables(json!({ "type": "object" }))),
        ),
        ("until", "Adds seeds until an interval is narrow enough", table(&keys::<UntilOptions>())),
        ("slurm", "How `--slurm` submits the runs", table(&keys::<SlurmOptions>())),
    ] {
        schema["description"] = about.into();
        root["properties"][name] = schema;
    }
    document("A Terrane experiment", "scenario", root)
}
