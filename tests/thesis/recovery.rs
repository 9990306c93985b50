//! Derhab's token recovery: each schedule that breaks the printed one, and the safe one on the same schedules.

use terrane::Verdict;
use terrane::testing::{Script, Story};

use crate::support::{metric, serves, simulate};

fn with(recovery: &str, script: Script) -> Script {
    script.set("algorithm.recovery", recovery)
}

fn triangle() -> Script {
    Script::clique("derhab", 3).section(30.0)
}

fn violated(story: &Story) -> Vec<&str> {
    story.summary().violations().map(|(name, _)| name).collect()
}

#[track_caller]
fn assert_doubled_as_printed(case: &Script) {
    let story = with("printed", case.clone()).run();
    assert_eq!(violated(&story), ["mutex.safety", "token.conservation"], "\n{story}");
}

#[track_caller]
fn assert_starved_as_printed(case: &Script, node: u32) {
    let story = with("printed", case.clone()).run();
    let service = &story.summary().checks["mutex.service"];
    assert_eq!((service.verdict, &service.nodes[..]), (Verdict::Violated, &[terrane::NodeId(node)][..]), "\n{story}");
}

#[test]
fn without_recovery_a_crashed_holder_takes_the_token_with_it() {
    let story = triangle().requests("1@0 2@100").restart(1, 10.0..20.0).run();
    assert_eq!((story.order(), violated(&story)), (vec![1], vec!["token.conservation"]));
}

#[test]
fn the_printed_recovery_works_when_one_neighbour_sees_a_real_crash() {
    let story =
        serves(with("printed", Script::line("derhab", 3).requests("1@0 0@20 2@200").crash(0, 40.0)), &[1, 0, 2]);
    assert_eq!(metric(story.summary(), "algorithm.regenerations"), 1.0);
}

#[test]
fn two_neighbours_each_order_a_rebuild() {
    // Node 2 notices first. It rebuilds at 78.5 and has sent the token to node 1 when that one's order arrives, at 81.
    let case = triangle().link_down(0, 2, -1.5).crash(0, 0.0).requests("1@50 2@90");
    assert_doubled_as_printed(&case);
    let safe = with("safe", case).run();
    safe.assert_correct();
    assert_eq!(safe.order().len(), 2);
}

#[test]
fn a_request_later_than_the_copy_vanishes() {
    let case = triangle().requests("1@0 2@10").restart(1, 25.0..500.0);
    assert_starved_as_printed(&case, 2);
    serves(with("safe", case), &[1, 2]);
}

#[test]
fn the_token_had_just_left() {
    // Node 1 has the token at 2. Node 2 never hears that node 0 has let go of it.
    let case = Script::new("derhab", 4, &[(0, 1), (0, 2), (1, 3), (2, 3)]).section(200.0);
    let case = case.requests("1@0 2@100").link_down(0, 2, 1.5).crash(0, 3.5);
    let doubled = case.clone().link_down(1, 3, 50.0).link_up(1, 3, 150.0);
    assert_doubled_as_printed(&doubled);
    serves(with("safe", doubled), &[1, 2]);
}

#[test]
fn a_partition_looks_like_a_crash() {
    let case = Script::line("derhab", 3).section(120.0).requests("0@0 1@12").link_down(0, 1, 10.0);
    assert_doubled_as_printed(&case);
    let story = serves(with("safe", case), &[0, 1]);
    assert_eq!(metric(story.summary(), "algorithm.regenerations"), 1.0);
}

#[test]
fn a_relay_crashes_with_the_token() {
    let case = Script::ring("derhab", 5).requests("2@0");
    let printed = with("printed", case.clone().crash(1, 7.5)).run();
    assert_eq!((printed.token_path(), printed.order()), (vec![0, 1], vec![]));
    let arrival = with("safe", case.clone()).run().entries()[0].1;
    let safe = serves(with("safe", case.crash(1, arrival - 0.5)), &[2]);
    assert_eq!(safe.token_path()[..2], [0, 1]);
    assert_eq!(metric(safe.summary(), "algorithm.regenerations"), 1.0);
}

#[test]
fn a_minority_stops_even_with_the_token() {
    let case = Script::line("derhab", 5).link_down(1, 2, 0.0).link_up(1, 2, 2000.0).requests("0@5 4@5");
    let story = serves(with("safe", case), &[4, 0]);
    assert!(story.entries()[0].1 < 2000.0 && story.entries()[1].1 > 2000.0);
}

#[test]
fn a_grant_survives_the_restart_of_the_node_that_gave_it() {
    // Node 0 is inside from 4 to 404 on node 1's grant alone, and node 2 has long been asking for a new token.
    let case = Script::line("derhab", 3).section(400.0).set("algorithm.lease", 1000).link_down(1, 2, -900.0);
    let case = case.requests("2@-800 0@2").link_down(0, 1, 10.0).restart(1, 11.0..12.0).link_up(1, 2, 13.0);
    let story = serves(with("safe", case), &[0, 2]);
    assert!(story.entries()[1].1 > 1003.0, "\n{story}");
}

#[test]
fn a_restarted_node_does_not_accept_a_rescue_twice() {
    // Node 1 gets the token, but node 0 hears nothing from it until it has passed that on and restarted.
    let case = Script::line("derhab", 3).requests("1@0 2@8").section(2.0).set("algorithm.rescue_interval", 60);
    let handed = with("safe", case.clone()).run().entries()[0].1;
    let case = case.link_down(0, 1, handed + 0.5).restart(1, 30.0..31.0).link_up(0, 1, 32.0);
    assert_eq!(serves(with("safe", case), &[1, 2]).token_path(), [0, 1, 2]);
}

#[test]
fn a_section_that_outlasts_the_lease_is_cut_short() {
    let base = "duration = 600\nnodes.count = 5\nterrain = { width = 100, height = 100 }\nmac.protocol = 'ideal'";
    let settings = "algorithm.name=derhab algorithm.recovery=safe algorithm.section_distribution=exponential";
    let summary = simulate(base, &format!("{settings} algorithm.lease=2s"));
    assert!(metric(&summary, "mutex.early_exits") > 0.0);
    assert_eq!(summary.checks["mutex.safety"].verdict, Verdict::Held);
}

#[test]
fn a_node_that_stays_away_is_dropped_from_the_queue() {
    let case = Script::line("derhab", 3).section(30.0).requests("0@0 2@2").crash(2, 10.0);
    assert_eq!(metric(serves(with("safe", case), &[0]).summary(), "algorithm.failed_searches"), 3.0);
}

#[test]
fn a_request_that_a_crash_swallowed_is_repeated() {
    // Node 0's lease is fresh, so nobody may replace the token. Node 2's request dies with node 1, which has no way down.
    let case = Script::line("derhab", 3).set("algorithm.lease", 4000).requests("0@0 2@20.5");
    let case = with("safe", case.link_down(0, 1, 21.0).restart(1, 21.7..30.0).link_up(0, 1, 25.0));
    let entry = |retry| serves(case.clone().set("algorithm.request_retry", retry), &[0, 2]).entries()[1].1;
    assert_eq!(entry(300) - entry(100), 200.0);
}

/// `mutex.service` owes nothing while a node is down, so this counts the unserved itself.
#[test]
fn a_connected_majority_is_served_after_crashes_for_good() {
    let mut regenerations = 0.0;
    for seed in 0..200 {
        // Whatever crashes, the rest of the square stays in range.
        let mut random = terrane::Random::new(seed, 0, 0);
        let [a, b, c] =
            [0, 1, 2].map(|node| format!("{{ kind = 'crash', node = {node}, at = {} }}", random.unit() * 9.0));
        let scenario = format!(
            "seed = {seed}\nduration = 60\nnodes.count = 7\nterrain = {{ width = 150, height = 150 }}
             faults = [{a}, {b}, {c}]\nmac.protocol = '{}'\nmetrics.mobility_factor = false
             algorithm = {{ think_time = 0.5, critical_section = 0.1, stop_requests_at = 12 }}",
            if seed % 4 == 0 { "dcf" } else { "ideal" }
        );
        let summary = simulate(&scenario, "algorithm.name=derhab algorithm.recovery=safe");
        assert_eq!((metric(&summary, "mutex.unserved"), summary.violations().count()), (0.0, 0), "{scenario}");
        regenerations += summary.metric("algorithm.regenerations").unwrap_or(0.0);
    }
    assert!(regenerations > 50.0, "{regenerations}");
}
