//! Faults that are drawn from the seed, and the counts of what faults hit.

use terrane::Scenario;

use crate::support::{metric, simulate};

const LINE: &str = "duration = '100 s'\nscript.links = [[0, 1], [1, 2], [2, 3]]\nalgorithm.name = 'reverse-link'\n";

#[test]
fn a_recurring_fault_keeps_its_rate_and_its_span() {
    let summary =
        simulate(&format!("{LINE}faults = [{{ kind = 'cut', at = 20, until = 70, every = 0.05, duration = 0.01 }}]"));
    // A Poisson count with mean 1000 has a deviation of 32.
    assert!((880.0..1120.0).contains(&metric(&summary, "faults.0.occurrences")));
    assert_eq!(metric(&summary, "faults.0.links_hit"), 3.0, "only real links are drawn, and all of them in time");
}

#[test]
fn the_summary_counts_what_each_fault_hit() {
    let summary = simulate(&format!(
        "{LINE}script.requests = [{{ node = 3, at = 1, inside_for = 50 }}, {{ node = 0, at = 2 }}]
         faults = [{{ kind = 'partition', groups = [[1]], at = 5, duration = 1 }}, {{ kind = 'radio-off', node = 0, at = 7 }},
                   {{ kind = 'crash', node = 3, at = 9 }}, {{ kind = 'crash', node = 3, at = 10 }},
                   {{ kind = 'cut', link = [0, 3] }}]"
    ));
    let counts = [
        ("0.links_hit", 2),
        ("1.requests_hit", 1),
        ("1.tokens_hit", 0),
        ("2.sections_hit", 1),
        ("2.tokens_hit", 1),
        ("3.nodes_hit", 0),
        ("4.links_hit", 0),
    ];
    for (name, count) in counts {
        assert_eq!(metric(&summary, &format!("faults.{name}")), f64::from(count), "{name}");
    }
}

#[test]
fn a_fault_that_cannot_be_is_refused_with_its_line() {
    let cases = [
        ("kind = 'crash'\nat = 1\nnode = 4", 7, "there is no node 4"),
        ("kind = 'partition'\ngroups = [[0, 1], [1]]", 6, "node 1 is in two of them"),
        ("kind = 'radio-off'\nevery = '1 us'", 6, "more than 100000 faults"),
        ("kind = 'loss'\nuntil = 5", 6, "it goes with `every`"),
    ];
    for (fault, line, message) in cases {
        let error = Scenario::from_toml(&format!("{LINE}[[faults]]\n{fault}")).unwrap_err();
        assert!(error.line == Some(line) && error.problem.contains(message), "{error}");
    }
}
