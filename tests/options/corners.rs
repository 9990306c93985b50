//! Degenerate movement, a key that is set twice, what a node knows of itself, and names that are taken.

use std::convert::Infallible;

use serde_json::Value;
use terrane::algorithm::{Algorithm, Context, Network, Profile, Property, Setup};
use terrane::{Check, Document, Duration, Execution, Invalid, NodeId, Point, Registry, RunError, Scenario, Summary};

use crate::support::{Desk, metric, simulate};

const PAIR: &str = "duration = 20\nmetrics.mobility_factor = true\ntraffic.flows = [{ source = 0, destination = 1 }]\n";

#[test]
fn legs_of_no_length_and_no_time_leave_two_nodes_at_one_point() {
    let paths = "[[[0, 5, 5], [3, 5, 5], [3, 5, 5], [9, 5, 5]], [[4, 5, 5]]]";
    let summary = simulate(&format!("{PAIR}mobility = {{ model = 'waypoints', paths = {paths} }}"));
    assert_eq!([metric(&summary, "traffic.delivery_ratio"), metric(&summary, "mobility.factor")], [1.0, 0.0]);
}

#[test]
fn any_number_of_any_mobility_model_at_zero_or_nan_gives_finite_places_or_names_a_key() {
    let mut ran = 0;
    for model in Registry::standard().mobility_models().filter(|name| !["trace", "waypoints"].contains(name)) {
        let desk = Desk::with(&format!("{PAIR}nodes.positions = [[5, 5], [5, 5]]\nmobility.model = '{model}'"));
        let scenario = desk.terrane("run s.toml --json").summary().0["scenario"].take();
        let keys: Vec<_> = scenario["mobility"].as_object().unwrap().keys().filter(|key| *key != "model").collect();
        let speeds = keys.iter().filter(|key| key.ends_with("speed")).map(|key| format!("--set mobility.{key}=0 "));
        let single = keys.iter().flat_map(|key| ["0", "nan"].map(|value| format!("--set mobility.{key}={value}")));
        for settings in single.chain([speeds.collect()]) {
            let reply = desk.terrane(&format!("positions s.toml --at 0,1,19 {settings}"));
            if reply.status == 0 && !settings.ends_with("nan") {
                let mut cells = reply.out.lines().skip(1).flat_map(|row| row.split(','));
                assert!(cells.all(|cell| cell.parse().is_ok_and(f64::is_finite)), "{model} {settings}: {}", reply.out);
                assert_eq!(desk.terrane(&format!("run s.toml {settings}")).status, 0, "{model} {settings}");
                ran += 1;
            } else {
                assert!(reply.status == 2 && reply.err.contains("mobility."), "{model} {settings}: {reply:?}");
            }
        }
    }
    assert!(ran > 5);
}

#[test]
fn a_key_in_both_the_file_and_a_flag_is_recorded_once_and_runs_again() {
    let desk = Desk::with(&format!("{PAIR}nodes.count = 5\nradio.range = '111 m'"));
    let (first, _) = desk.terrane("run s.toml --json --out o --set radio.range=222m").summary();
    let recorded = first["scenario"].to_string();
    assert_eq!(first["scenario"]["radio"]["range"], Value::from("222 m"));
    assert_eq!([recorded.matches("111 m").count(), recorded.matches("222 m").count()], [0, 1]);
    assert_eq!(desk.terrane("run o/summary.json --json").summary().0, first);
}

terrane::options! {
    struct Names {
        /// Whether it counts its readings as messages.
        takes_a_counter: bool = false;
        /// Whether it has a check of tokens of its own.
        takes_a_check: bool = false;
    }
}

#[derive(Clone)]
struct Content;

impl Property for Content {
    const NAME: &str = "token.conservation";
    type Fact = ();

    fn observe(&mut self, _: &Network, _: NodeId, (): &()) -> Option<Check> {
        None
    }

    fn conclude(&self, _: &Network) -> Check {
        Check::held("")
    }
}

/// Reads its own state at 4 s.
struct Gauge;

impl Algorithm for Gauge {
    const NAME: &str = "gauge";
    const ABOUT: &str = "";
    type Options = Names;
    type Message = Infallible;
    type Timer = ();

    fn prepare(names: &mut Names, _: &Setup) -> Result<Profile, Invalid> {
        Ok(if names.takes_a_check { Profile::other().with_tokens().with_property(Content) } else { Profile::other() })
    }

    fn new(ctx: &mut Context<Self>) -> Self {
        ctx.set_timer((), Duration::from_secs(4));
        Gauge
    }

    fn receive(&mut self, _: &mut Context<Self>, _: NodeId, _: Infallible) {}

    fn timer(&mut self, ctx: &mut Context<Self>, (): ()) {
        assert!(ctx.position().distance(Point::new(12.0, 0.0)) < 1e-9);
        assert!(ctx.velocity().distance(Point::new(3.0, 0.0)) < 1e-9);
        assert_eq!(ctx.energy_used(), 2.0);
        ctx.count(if ctx.options().takes_a_counter { "messages" } else { "readings" });
    }
}

fn gauge(keys: &str) -> Result<Summary, RunError> {
    let text = "duration = 5\nalgorithm.name = 'gauge'\nenergy.idle = '0.5 W'
        mobility = { model = 'waypoints', paths = [[[0, 0, 0], [10, 30, 0]]] }";
    let (document, registry) = (Document::parse(&format!("{text}\n{keys}"))?, Registry::standard());
    terrane::run(&Scenario::new(&document, &registry.with_algorithm::<Gauge>())?, &Execution::sequential())
}

#[test]
fn a_node_reads_its_own_position_velocity_and_energy() {
    assert_eq!(metric(&gauge("").unwrap(), "algorithm.readings"), 1.0);
}

#[test]
fn an_algorithm_cannot_overwrite_a_counter_or_a_verdict_of_terranes() {
    for (key, name) in [("takes_a_counter", "`algorithm.messages`"), ("takes_a_check", "`token.conservation`")] {
        let error = gauge(&format!("algorithm.{key} = true")).unwrap_err().to_string();
        assert!(error.contains(name), "{error}");
    }
}
