//! OLSR's link sensing, relays and routes.

use crate::cases::{Case, count, field};

#[test]
fn on_a_line_only_inner_nodes_send_and_relay_topology() {
    let (summary, trace) = Case::new("olsr", 130).line(5).set("warm_up = 30\nrouting.max_jitter = 0").traced("routing");
    // Each of three TCs is relayed by the other two inner nodes.
    let counts = ["routing.hellos", "routing.tcs", "routing.tcs_forwarded"].map(|name| count(&summary, name));
    assert_eq!(counts, [5 * 50, 3 * 20, 2 * 3 * 20]);
    // IP and UDP 28, packet header 4, message header 12, and a HELLO with one link message of one address.
    let last = trace.sent("OLSR").rfind(|line| line["node"] == 0).unwrap();
    assert_eq!(field(last, "bytes"), 28 + 4 + 12 + 4 + 8);
}

#[test]
fn a_clique_needs_no_relays_unless_all_are_always_willing() {
    let case = Case::new("olsr", 60).links(&[[0, 1], [0, 2], [1, 2]]).set("warm_up = 30");
    assert_eq!(count(&case.run(), "routing.tcs"), 0);
    assert!(count(&case.set("routing.willingness = 7").run(), "routing.tcs_forwarded") > 0);
}

#[test]
fn routes_on_a_grid_are_the_shortest() {
    let case = Case::new("olsr", 50).mac("ideal").grid(5, 4);
    let flows = (0..20).map(|to| format!("source = 'all'; destination = {to}; start = 40; packets = 1"));
    let (_, trace) = flows.fold(case, |case, flow| case.table("traffic.flows", flow)).traced("traffic");
    assert_eq!(trace.events("udp_receive").count(), 20 * 19);
    for line in trace.events("udp_receive") {
        let (a, b) = (field(line, "source"), field(line, "node"));
        assert_eq!(field(line, "hops"), (a % 5).abs_diff(b % 5) + (a / 5).abs_diff(b / 5), "{line}");
    }
}

#[test]
fn a_link_that_works_one_way_is_never_tried() {
    let case = Case::new("olsr", 60).links(&[[0, 1], [1, 2], [0, 2]]).flow(0, 2, 20.0, 10).flow(2, 0, 20.0, 10);
    let summary = case.fault("kind = 'cut'; link = [0, 2]; one_way = true").run();
    assert_eq!((count(&summary, "traffic.hops"), count(&summary, "mac.failures")), (40, 0));
}

#[test]
fn feedback_saves_the_packets_that_the_hold_time_loses() {
    let case = Case::new("olsr", 60).links(&[[0, 1], [1, 2], [0, 2]]).flow(0, 2, 20.0, 20).down([0, 2], 25.5);
    assert_eq!(count(&case.run(), "traffic.received"), 20);
    // The last HELLO came up to 2 s before the break, and holds for 6 s.
    assert!((4..=6).contains(&count(&case.set("routing.link_feedback = false").run(), "drops.retry_limit")));
}
