//! What cannot work is refused before the run, with what would.

use crate::support::scenario;

const BASE: &str = "duration = 10\nnodes.count = 5";

#[track_caller]
fn refusal(settings: &str) -> String {
    scenario(BASE, &format!("algorithm.name={settings}")).unwrap_err().to_string()
}

#[test]
fn routing_that_cannot_serve_is_refused_and_each_choice_offered_is_accepted() {
    for (name, unfit) in [("raymond", &["none"][..]), ("dynamic-ring", &["none", "aodv", "dsr"])] {
        for protocol in unfit {
            let error = refusal(&format!("{name} routing.protocol={protocol}"));
            let offered = error.split_once("use one of ").unwrap().1.lines().next().unwrap();
            assert!(offered.contains("dsdv") && offered.contains("bellman-ford"), "{error}");
            for choice in offered.split(", ") {
                assert!(scenario(BASE, &format!("algorithm.name={name} routing.protocol={choice}")).is_ok(), "{error}");
            }
        }
    }
}

#[test]
fn a_parameter_out_of_range_is_refused_with_its_limit() {
    for (settings, remedy) in [
        ("derhab algorithm.tokens=2", "use krl or krl-forwarding"),
        ("reverse-link algorithm.tokens=2", "use krl or krl-forwarding"),
        ("krl algorithm.tokens=6", "at most 5"),
        ("krl algorithm.tokens=0", "at least 1"),
        ("krl-forwarding algorithm.dwell=0", "at least 1 us"),
        ("krl algorithm.rescue_interval=0", "at least 1 ms"),
        ("dynamic-ring algorithm.poll_interval=0", "at least 1 ms"),
        ("derhab algorithm.policy=random", "nearest, fifo, lru"),
        ("derhab algorithm.recovery=yes", "none, printed, safe"),
        ("derhab algorithm.find_timeout=5ms", "more than 40 ms"),
        ("derhab algorithm.recovery=safe algorithm.lease=1s", "at least 2 s"),
        ("derhab algorithm.requesters=[5]", "0 to 4"),
    ] {
        let (error, key) = (refusal(settings), settings.rsplit([' ', '=']).nth(1).unwrap());
        assert!(error.contains(key) && error.contains(remedy), "{settings}: {error}");
    }
}
