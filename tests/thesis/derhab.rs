//! Derhab's algorithm on scripted cases, among them each on which the printed pseudo-code fails.

use terrane::testing::Script;

use crate::support::{WORKED_EXAMPLE, metric, serves};

fn line(nodes: u32) -> Script {
    Script::line("derhab", nodes)
}

#[test]
fn the_nearest_member_of_the_bag_goes_first_and_needs_no_search() {
    let story = serves(line(4).section(30.0).requests(WORKED_EXAMPLE), &[0, 1, 2, 3]);
    assert_eq!([story.hops("Request"), story.hops("Token"), story.hops("Find")], [6, 3, 0]);
}

#[test]
fn fifo_serves_the_bag_in_order_of_arrival() {
    let story = serves(line(4).section(30.0).requests(WORKED_EXAMPLE).set("algorithm.policy", "fifo"), &[0, 3, 1, 2]);
    assert_eq!([story.messages("Token"), story.hops("Token")], [3, 6]);
    assert_eq!(story.summary().metric("mutex.sync_delay_messages"), Some(1.0));
}

#[test]
fn lru_serves_first_whoever_entered_longest_ago() {
    let case = Script::clique("derhab", 4).section(30.0).requests("3@0 1@50 0@100 1@105 3@110 2@115");
    serves(case.clone().set("algorithm.policy", "lru"), &[3, 1, 0, 2, 3, 1]);
    serves(case.set("algorithm.policy", "fifo"), &[3, 1, 0, 1, 3, 2]);
}

#[test]
fn a_later_bag_waits_for_the_earlier() {
    serves(line(4).section(30.0).requests("0@0 3@2 1@10 0@40"), &[0, 1, 3, 0]);
}

#[test]
fn an_unreachable_node_gives_way_and_is_served_when_it_returns() {
    let case = line(4).section(30.0).requests("0@0 3@2 2@40").link_down(2, 3, 10.0).link_up(2, 3, 200.0);
    serves(case.set("algorithm.find_timeout", 40), &[0, 2, 3]);
}

#[test]
fn prefetch_saves_the_round_trip_of_the_search() {
    let case = line(5).section(30.0).requests("0@0 1@1 4@2");
    let entry_of_4 = |prefetch| serves(case.clone().set("algorithm.prefetch", prefetch), &[0, 1, 4]).entries()[2].1;
    assert_eq!([entry_of_4(true), entry_of_4(false)], [64.0, 70.0]);
}

#[test]
fn a_relay_whose_route_is_broken_searches_again() {
    // The Find passes at 4 to 6 and the Reply by 9; the token is at node 1 at 10.
    let links = [(0, 1), (1, 2), (2, 3), (1, 4), (4, 5), (5, 3)];
    let story = serves(Script::new("derhab", 6, &links).requests("3@0").link_down(1, 2, 9.5), &[3]);
    assert_eq!(story.token_path(), [0, 1, 4, 5, 3]);
    assert_eq!(metric(story.summary(), "algorithm.broken_routes"), 1.0);
}

#[test]
fn a_part_without_the_token_falls_silent() {
    let links = [(0, 1), (1, 2), (2, 3), (3, 1), (3, 4)];
    let case = |name| Script::new(name, 5, &links).link_down(0, 1, 0.0).requests("2@1 4@1");
    let sent = |name, end| metric(case(name).until(end).run().summary(), "mac.frames_sent");
    assert_eq!(sent("derhab", 100.0), sent("derhab", 1000.0));
    assert!(sent("reverse-link", 1000.0) > 5.0 * sent("reverse-link", 100.0));
    assert_eq!(case("derhab").link_up(0, 4, 500.0).run().order(), [4, 2]);
}

#[test]
fn null_hold_delays_the_return_to_the_graph() {
    let case = line(2).link_down(0, 1, 0.0).link_up(0, 1, 1.0).requests("1@1");
    let entry = |hold| serves(case.clone().set("algorithm.null_hold", hold), &[1]).entries()[0].1;
    assert_eq!([entry(0), entry(10)], [4.0, 12.0]);
}

#[test]
fn a_request_waits_while_the_holder_is_inside() {
    assert_eq!(serves(line(2).requests("0@0 1@1"), &[0, 1]).entries()[1].1, 6.0);
}

#[test]
fn a_node_that_has_sent_the_token_no_longer_holds_it() {
    assert_eq!(serves(line(2).requests("1@0 0@3"), &[1, 0]).entries()[1].1, 8.0);
}

#[test]
fn a_node_that_leaves_keeps_the_token() {
    assert_eq!(serves(line(2).requests("0@0 0@10"), &[0, 0]).messages("Request"), 0);
}

#[test]
fn the_token_can_go_back_and_forth() {
    serves(line(2).requests("1@0 0@20 1@40"), &[1, 0, 1]);
}

#[test]
fn two_busy_neighbours_do_not_starve_a_far_node() {
    let story = line(4).requests(&"0@0 1@0 ".repeat(50)).requests("3@1").run();
    story.assert_correct();
    assert_eq!(story.order()[..3], [0, 1, 3]);
}

#[test]
fn an_idle_holder_searches_when_a_request_comes() {
    serves(line(3).requests("2@0"), &[2]);
}

#[test]
fn a_node_that_loses_its_way_down_finds_another() {
    serves(Script::clique("derhab", 3).link_down(0, 1, 0.0).requests("1@10"), &[1]);
}

#[test]
fn each_node_relays_a_find_once() {
    let links: Vec<_> = (0..5).flat_map(|a| (0..a).map(move |b| (b, a))).chain([(4, 5)]).collect();
    assert_eq!(serves(Script::new("derhab", 6, &links).requests("5@0"), &[5]).hops("Find"), 5);
}

#[test]
fn a_token_on_a_breaking_link_is_neither_lost_nor_doubled() {
    let case = line(2).requests("1@0 0@3").link_up(0, 1, 20.0);
    serves(case.clone().link_down(0, 1, 1.5), &[1, 0]);
    let arrived = serves(case.lose_acks(0, 1, 0.5..1.5).link_down(0, 1, 2.5), &[1, 0]);
    assert_eq!(arrived.token_path(), [0, 1, 0]);
}

#[test]
fn a_request_on_a_breaking_link_is_sent_again() {
    serves(line(2).requests("1@0").link_down(0, 1, 0.5).link_up(0, 1, 11.0), &[1]);
}

#[test]
fn a_request_counts_even_if_the_receiver_has_reset_the_link() {
    // Node 0's TokenAck leaves at 12 and seems to fail at 13. Node 1's request is then on the link, and is acknowledged.
    let story = serves(line(2).requests("1@0 0@10 1@12.5").lose_acks(0, 1, 11.5..12.5), &[1, 0, 1]);
    assert_eq!(story.hops("Request"), 3);
}

#[test]
fn the_token_takes_the_path_of_the_first_reply() {
    let story = serves(Script::ring("derhab", 7).section(50.0).requests("0@0 4@1 2@10"), &[0, 2, 4]);
    assert_eq!(story.token_path(), [0, 1, 2, 3, 4]);
}
