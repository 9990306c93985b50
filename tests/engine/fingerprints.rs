//! Every scenario in `configs/` gives the result that it gave before.

use std::fs;
use std::path::{Path, PathBuf};

use terrane::{Execution, Scenario};

use crate::support::project;

const PINNED: &str = "tests/engine/fingerprints.txt";

/// Experiments are left out: they only vary a scenario that is here.
fn scenarios(folder: &Path) -> Vec<PathBuf> {
    let is_scenario = |path: &Path| {
        let keys = || fs::read_to_string(path).unwrap().parse::<toml::Table>().unwrap();
        path.ends_with("config.in")
            || path.extension().is_some_and(|extension| extension == "toml") && !keys().contains_key("scenario")
    };
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths
        .flat_map(
            |path| if path.is_dir() { scenarios(&path) } else { Vec::from_iter(is_scenario(&path).then_some(path)) },
        )
        .collect()
}

#[test]
fn the_fingerprints_are_those_pinned() {
    let line = |path: PathBuf| {
        let scenario = Scenario::load(&path).unwrap_or_else(|error| panic!("{error}"));
        let summary = terrane::run(&scenario, &Execution::default()).unwrap();
        let name = path.strip_prefix(project("")).unwrap().to_str().unwrap().replace('\\', "/");
        assert_eq!((scenario.warnings(), summary.violations().next()), (&[][..], None), "{name}");
        format!("{name} {}", summary.fingerprint)
    };
    let mut lines: Vec<_> = scenarios(&project("configs")).into_iter().map(line).collect();
    lines.sort();
    if std::env::var_os("TERRANE_RENEW").is_some() {
        fs::write(project(PINNED), lines.join("\n") + "\n").unwrap();
    }
    let pinned = fs::read_to_string(project(PINNED)).unwrap();
    assert_eq!(
        lines,
        pinned.lines().collect::<Vec<_>>(),
        "if a model was changed on purpose, run this with TERRANE_RENEW=1"
    );
}
