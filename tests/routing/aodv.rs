//! AODV's discoveries, errors and hellos.

use crate::cases::{Case, count, field, milliseconds};

#[test]
fn the_ring_expands_until_it_holds_the_destination() {
    let case = Case::new("aodv", 10).line(8).flow(0, 4, 1.0, 1);
    let (summary, trace) = case.set("routing.ttl_start = 1\nrouting.ttl_increment = 2").traced("routing");
    let own: Vec<_> = trace.sent("RREQ").filter(|line| line["node"] == 0).map(milliseconds).collect();
    assert_eq!(own, [1000, 1240, 1640]);
    // Rings of 1, 3 and 5 hops, the last ending at the destination.
    let counts = ["transmissions.RREQ", "transmissions.RREP", "traffic.received"].map(|name| count(&summary, name));
    assert_eq!(counts, [1 + 3 + 4, 4, 1]);
}

#[test]
fn two_discoveries_through_one_relay_need_no_retry() {
    let case = Case::new("aodv", 10).links(&[[0, 2], [1, 2], [2, 3]]).set("routing.ttl_start = 3");
    let (summary, trace) = case.flow(0, 3, 1.0, 1).flow(1, 3, 1.01, 1).traced("routing");
    assert_eq!(trace.sent("RREQ").filter(|line| line["node"] == 2).count(), 2);
    assert!(trace.sent("RREQ").all(|line| milliseconds(line) < 1050) && count(&summary, "traffic.received") == 2);
}

#[test]
fn an_error_goes_back_to_the_source_which_finds_the_other_way() {
    let case = Case::new("aodv", 20).links(&[[0, 1], [1, 2], [2, 3], [1, 4], [4, 5], [5, 6], [6, 3]]);
    let (summary, trace) = case.flow(0, 3, 1.0, 10).down([2, 3], 5.5).traced("routing");
    let errors: Vec<_> = trace.sent("RERR").map(|line| (field(line, "node"), field(line, "bytes"))).collect();
    assert_eq!(errors[..2], [(2, 28 + 12), (1, 28 + 12)]);
    let counts = ["routing.discoveries", "traffic.received", "traffic.hops"].map(|name| count(&summary, name));
    assert_eq!(counts, [2, 9, 5 * 3 + 4 * 5]);
}

#[test]
fn hellos_alone_notice_a_break_and_only_active_nodes_send_them() {
    let case = Case::new("aodv", 40).links(&[[0, 1], [1, 2], [0, 3], [3, 4], [4, 2], [0, 5]]).flow(0, 2, 1.0, 20);
    assert_eq!(count(&case.run(), "transmissions.HELLO"), 0);
    let (summary, trace) =
        case.set("routing.hellos = true\nrouting.link_feedback = false").down([1, 2], 10.5).traced("routing");
    assert!(trace.sent("HELLO").all(|line| line["node"] != 5 && milliseconds(line) < 25_000));
    let noticed = trace.sent("RERR").map(milliseconds).next().unwrap();
    assert!((11_500..14_000).contains(&noticed), "{noticed}");
    assert_eq!(count(&summary, "traffic.received") + count(&summary, "drops.retry_limit"), 20);
    assert!((1..=3).contains(&count(&summary, "drops.retry_limit")));
}

#[test]
fn a_destination_that_is_away_for_ten_minutes_costs_bounded_retries() {
    for protocol in ["aodv", "dsr"] {
        let case = Case::new(protocol, 700).set("nodes.count = 3").line(2).up([1, 2], 600.0).flow(0, 2, 0.0, 690);
        let (summary, trace) = case.clone().traced("traffic");
        // A whole discovery takes 21.5 s with AODV; DSR waits at most 10 s.
        let first = trace.events("udp_receive").map(milliseconds).next().unwrap();
        assert!((600_000..621_600).contains(&first), "{protocol}: {first}");
        assert_eq!(count(&summary, "drops.no_route") + count(&summary, "traffic.received"), 690, "{protocol}");
        assert!(count(&summary, "traffic.received") >= 90, "{protocol}");
        let requests = case.traced("routing").1.sent("RREQ").filter(|line| line["node"] == 0).count();
        assert!(requests <= 7 * 30, "{protocol}: {requests}");
    }
}
