//! Badrinath's scheme with stations 0, 1 and 2. Wires, like the air, take one unit.

use terrane::Verdict;
use terrane::testing::{Script, Story};

use crate::support::metric;

/// Hosts 3, 4 and 5 start in the cells of stations 0, 1 and 2.
fn cells(variant: &str) -> Script {
    let script = Script::new("two-tier", 6, &[(0, 3), (1, 4), (2, 5)]).set("algorithm.variant", variant);
    script.set("algorithm.stations", 3).set("algorithm.wire_delay", 1).set("algorithm.idle_hold", 1).until(500.0)
}

fn handoff(script: Script, host: u32, [from, to]: [u32; 2], at: f64) -> Script {
    script.link_up(to, host, at).link_down(from, host, at + 0.1)
}

/// Wireless, then wired.
fn costs(story: &Story) -> [f64; 2] {
    story.assert_correct();
    ["wireless", "wired"].map(|medium| metric(story.summary(), &format!("mutex.{medium}_messages_per_entry")))
}

#[test]
fn an_entry_costs_three_wireless_messages_and_lamport_among_the_stations() {
    assert_eq!(costs(&cells("lamport").requests("3@0").run()), [3.0, 6.0]);
    assert_eq!(costs(&cells("lamport").requests("3@0 4@0 5@1 3@2").run()), [3.0, 6.0]);
}

#[test]
fn a_host_that_moved_costs_one_relay_each_for_grant_and_release() {
    let story = handoff(cells("lamport").section(20.0).requests("3@0 4@2"), 4, [1, 2], 10.0).run();
    assert_eq!(costs(&story), [3.0, (6.0 + 8.0) / 2.0]);
    assert_eq!(metric(story.summary(), "algorithm.handoffs"), 1.0);
}

#[test]
fn a_station_holds_several_requests_in_their_order() {
    let story = handoff(cells("lamport"), 4, [1, 0], -10.0).section(20.0).requests("3@0 5@4 4@8").run();
    assert_eq!((costs(&story), story.order()), ([3.0, 6.0], vec![3, 5, 4]));
}

#[test]
fn the_ring_costs_three_wireless_messages_and_only_its_passes() {
    let story = cells("ring").requests("3@0 4@0 5@0").run();
    assert_eq!(costs(&story)[0], 3.0);
    assert_eq!(metric(story.summary(), "algorithm.wired_messages"), story.messages("Token") as f64);
    assert!(story.token_path().windows(2).all(|pass| pass[1] == (pass[0] + 1) % 3));
}

#[test]
fn a_host_that_keeps_ahead_of_the_token_is_served_once_a_lap() {
    // With holds of 10 a lap takes 33, and station 0 gets the token at 23. Host 3 then asks at station 2, ahead of it.
    let ring = cells("ring").set("algorithm.idle_hold", 10).requests("3@10 3@31");
    let story = handoff(ring, 3, [0, 2], 25.0).run();
    story.assert_correct();
    assert_eq!(story.entries(), [(3, 24.0), (3, 24.0 + 7.0 + 12.0 + 1.0 + 33.0)]);
}

#[test]
fn a_request_is_dropped_while_its_host_is_away_and_made_again() {
    for variant in ["lamport", "ring"] {
        let script = cells(variant).section(20.0).requests("3@0 4@10 5@14").link_down(1, 4, 15.0);
        let story = script.link_up(2, 4, 200.0).run();
        story.assert_correct();
        assert_eq!((story.order(), metric(story.summary(), "algorithm.requests_dropped")), (vec![3, 5, 4], 1.0));
        assert!(story.entries()[1].1 < 50.0);
    }
}

#[test]
fn a_host_that_disconnects_inside_blocks_all_until_it_returns() {
    for variant in ["lamport", "ring"] {
        let story = cells(variant).section(20.0).requests("3@0 4@10").link_down(0, 3, 15.0).link_up(2, 3, 200.0).run();
        story.assert_correct();
        assert!(story.entries()[1].1 > 200.0);
    }
}

#[test]
fn whichever_frame_a_handoff_loses_each_request_is_served_once() {
    for (variant, moment) in ["lamport", "ring"].into_iter().flat_map(|v| (0..50).map(move |step| (v, step))) {
        let at = f64::from(moment) / 2.0 + 0.2;
        let story = handoff(handoff(cells(variant).requests("3@0 4@0 3@1"), 3, [0, 1], at), 3, [1, 0], at + 1.5).run();
        story.assert_correct();
        assert_eq!(story.entries().len(), 3, "{variant}, handoff at {at}");
    }
}

#[test]
fn service_is_not_owed_to_a_host_that_only_other_hosts_can_hear() {
    let story = cells("lamport").until(5000.0).link_down(0, 3, -1.0).link_up(3, 4, -1.0).requests("3@0").run();
    assert_eq!(story.summary().checks["mutex.service"].verdict, Verdict::Undecided);
    assert_eq!(metric(story.summary(), "network.mean_components"), 2.0);
}
