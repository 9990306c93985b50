//! DSR's discoveries, cache and maintenance.

use crate::cases::{Case, count, field};

#[test]
fn packets_have_the_sizes_of_the_rfc() {
    let (_, trace) = Case::new("dsr", 5).line(4).flow(0, 3, 1.0, 1).flow(0, 1, 2.0, 1).traced("routing");
    let sizes = |packet| trace.sent(packet).map(|line| field(line, "bytes")).collect::<Vec<_>>();
    // IP 20 and the fixed header 4. A request has 8 and a reply 3, and 4 for each address; a source route 4 + 4 * 2.
    assert_eq!(sizes("RREQ"), [32, 32, 36, 40]);
    assert_eq!(sizes("RREP"), [24 + 15 + 12; 3]);
    assert_eq!(sizes("udp"), [92 + 16, 92 + 16, 92 + 16, 92]);
}

#[test]
fn a_neighbour_answers_from_its_cache_unless_that_is_off() {
    let case = Case::new("dsr", 9).links(&[[0, 1], [1, 2], [2, 3], [0, 4]]).flow(0, 3, 1.0, 1).flow(4, 3, 5.0, 1);
    let case = case.set("warm_up = 4\nrouting.overhearing = false");
    let counts = |case: Case| {
        let summary = case.run();
        ["transmissions.RREQ", "routing.cached_replies", "traffic.hops"].map(|name| count(&summary, name))
    };
    assert_eq!(counts(case.clone()), [1, 1, 4]);
    assert_eq!(counts(case.set("routing.cached_replies = false")), [1 + 4, 0, 4]);
}

#[test]
fn an_overheard_route_needs_no_discovery() {
    let case = Case::new("dsr", 9).links(&[[0, 1], [1, 2], [2, 3], [1, 4]]).flow(0, 3, 1.0, 1).flow(4, 3, 5.0, 1);
    assert_eq!(count(&case.run(), "routing.discoveries"), 1);
    assert_eq!(count(&case.set("routing.overhearing = false").run(), "routing.discoveries"), 2);
}

#[test]
fn a_relay_salvages_a_packet_and_tells_the_source() {
    let case =
        Case::new("dsr", 20).links(&[[0, 1], [1, 2], [1, 3], [3, 4], [4, 2]]).flow(0, 2, 1.0, 10).down([1, 2], 5.5);
    let counts = |case: Case| {
        let summary = case.run();
        ["traffic.received", "routing.salvages", "transmissions.RERR"].map(|name| count(&summary, name))
    };
    assert_eq!(counts(case.clone()), [10, 1, 1]);
    assert_eq!(counts(case.set("routing.max_salvage_count = 0")), [9, 0, 1]);
}

#[test]
fn a_node_that_comes_closer_shortens_the_route() {
    let (summary, trace) = Case::new("dsr", 20).line(5).flow(0, 4, 1.0, 10).up([1, 4], 5.5).traced("traffic");
    let hops: Vec<_> = trace.events("udp_receive").map(|line| field(line, "hops")).collect();
    assert_eq!((hops, count(&summary, "routing.gratuitous_replies")), ([[4; 6].as_slice(), &[2; 4]].concat(), 1));
}

#[test]
fn a_link_that_works_one_way_is_routed_round() {
    let case = Case::new("dsr", 30).links(&[[0, 1], [1, 2], [0, 3], [3, 1]]).flow(0, 2, 1.0, 20);
    let summary = case.fault("kind = 'cut'; link = [1, 0]; one_way = true").run();
    assert_eq!((count(&summary, "traffic.received"), count(&summary, "traffic.hops")), (20, 60));
}

#[test]
fn the_longest_route_that_the_header_holds_works_and_a_longer_does_not() {
    let case = Case::new("dsr", 20).line(66).flow(0, 63, 1.0, 1).flow(0, 64, 5.0, 1);
    let summary = case.set("routing.hop_limit = 100").run();
    assert_eq!((count(&summary, "traffic.received"), count(&summary, "traffic.hops")), (1, 63));
}
