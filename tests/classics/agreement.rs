//! The check and the measures of an election, tried on one that does as it is told.

use terrane::algorithm::{Algorithm, Context, Message, Profile, Setup};
use terrane::{Duration, Invalid, NodeId, Registry, Summary, Verdict};

use crate::support::{metric, simulate_with};

terrane::options! {
    struct Orders {
        /// Seconds after booting, node, and its leader from then on or -1 for none.
        orders: Vec<[i64; 3]> = Vec::new();
        /// Whether the greatest id must lead.
        ranked: bool = false;
    }
}

#[derive(Clone, Debug)]
struct Nothing;

impl Message for Nothing {
    fn name(&self) -> &'static str {
        "Nothing"
    }

    fn bytes(&self) -> u32 {
        0
    }
}

struct Puppet;

impl Algorithm for Puppet {
    const NAME: &str = "puppet";
    const ABOUT: &str = "Names the leaders that it is told to";
    type Options = Orders;
    type Message = Nothing;
    type Timer = [i64; 3];

    fn prepare(options: &mut Orders, setup: &Setup) -> Result<Profile, Invalid> {
        Ok(Profile::election(options.ranked.then(|| (0..setup.nodes().into()).collect())))
    }

    fn new(ctx: &mut Context<Self>) -> Self {
        let me = i64::from(ctx.me().0);
        for order in ctx.options().orders.iter().filter(|order| order[1] == me) {
            ctx.set_timer(*order, Duration::from_secs(order[0] as u64));
        }
        Puppet
    }

    fn receive(&mut self, _: &mut Context<Self>, _: NodeId, _: Nothing) {}

    fn timer(&mut self, ctx: &mut Context<Self>, [_, _, leader]: [i64; 3]) {
        ctx.set_leader(u32::try_from(leader).ok().map(NodeId));
    }
}

/// Two pairs, 0-1 and 2-3, for 100 s, with a patience of 20 s. All name a right leader at 10 s, before `orders`.
fn pairs(orders: &str, more: &str) -> Summary {
    let scenario = format!(
        "duration = 100\nchecks.patience = 20\nnodes.positions = [[0, 0], [100, 0], [5000, 0], [5100, 0]]
         algorithm.name = 'puppet'\nalgorithm.orders = [[10, 0, 1], [10, 1, 1], [10, 2, 3], [10, 3, 3], {orders}]
         {more}\n{}",
        if more.contains("dcf") { "" } else { "mac.protocol = 'ideal'" }
    );
    simulate_with(&scenario, &Registry::standard().with_algorithm::<Puppet>())
}

fn verdict(summary: &Summary) -> Verdict {
    summary.checks["election.agreement"].verdict
}

#[track_caller]
fn assert_violated(summary: &Summary, time: f64, nodes: &[u32], words: &str) {
    let check = &summary.checks["election.agreement"];
    let named: Vec<_> = check.nodes.iter().map(|node| node.0).collect();
    assert_eq!((check.verdict, check.time_s, &named[..]), (Verdict::Violated, Some(time), nodes));
    assert!(check.explanation.contains(words), "{}", check.explanation);
}

#[test]
fn each_way_of_being_wrong_is_named_with_its_nodes_and_time() {
    assert_eq!(verdict(&pairs("", "")), Verdict::Held);
    assert_violated(&pairs("[15, 2, -1]", ""), 20.0, &[2, 3], "node 2 has no leader");
    assert_violated(&pairs("[15, 0, 0]", ""), 20.0, &[1], "node 1 follows node 1 while node 0 follows node 0");
    assert_violated(&pairs("[15, 0, 3], [15, 1, 3]", ""), 20.0, &[0, 1], "out of reach");
    assert_violated(&pairs("[15, 0, 77], [15, 1, 77]", ""), 20.0, &[0, 1], "node 77");
    assert_violated(&pairs("", "faults = [{ kind = 'crash', node = 3, at = 50 }]"), 70.0, &[2], "which is down");
}

#[test]
fn with_values_only_the_greatest_will_do() {
    let lesser = "[15, 0, 0], [15, 1, 0]";
    assert_eq!(verdict(&pairs(lesser, "")), Verdict::Held);
    assert_violated(&pairs(lesser, "algorithm.ranked = true"), 20.0, &[0, 1], "instead of node 1");
}

#[test]
fn a_lapse_is_a_violation_unless_collisions_excuse_it_and_it_ends() {
    let lapse = "[50, 1, -1], [55, 1, 1]";
    assert_violated(&pairs(lapse, ""), 50.0, &[1], "node 1 has no leader");
    let on_radio = pairs(lapse, "mac.protocol = 'dcf'");
    assert_eq!((verdict(&on_radio), metric(&on_radio, "election.relapses")), (Verdict::Held, 1.0));
    assert_violated(&pairs("[50, 1, -1]", "mac.protocol = 'dcf'"), 70.0, &[1], "node 1 has no leader");
}

fn flapping(links: &[&str]) -> String {
    let cut = |link, step| format!("{{ kind = 'cut', link = {link}, at = {}, duration = 1 }},", step * 10 + 5);
    format!("faults = [{}]", links.iter().flat_map(|link| (0..10).map(move |step| cut(link, step))).collect::<String>())
}

#[test]
fn a_stable_component_is_judged_while_another_keeps_changing() {
    assert_violated(&pairs("[15, 0, 0]", &flapping(&["[2, 3]"])), 20.0, &[1], "node 1");
    assert_eq!(verdict(&pairs("[15, 0, 0]", &flapping(&["[0, 1]"]))), Verdict::Held);
}

#[test]
fn a_network_that_never_settles_is_undecided() {
    assert_eq!(verdict(&pairs("", &flapping(&["[0, 1]", "[2, 3]"]))), Verdict::Undecided);
    assert_eq!(verdict(&pairs("[15, 0, 0]", "faults = [{ kind = 'loss', rate = 0.1 }]")), Verdict::Undecided);
}

#[test]
fn the_measures_are_exact_and_leave_out_nodes_that_are_down() {
    // 10 s without leaders; then node 3 is down for the last 40 s, and node 2 takes 10 s to notice.
    let summary = pairs("[70, 2, 2]", "faults = [{ kind = 'crash', node = 3, at = 60 }]");
    for (name, expected) in [
        ("mean_live_nodes", 3.6),
        ("mean_components", 2.0),
        ("leaderless_share", 40.0 / 360.0),
        ("led_share", 310.0 / 360.0),
        ("agreed_share", 310.0 / 360.0),
        ("leader_changes", 1.0),
        ("leader_changes_per_node_hour", 10.0),
        ("elections", 2.0),
    ] {
        assert!((metric(&summary, &format!("election.{name}")) - expected).abs() < 1e-9, "{name}");
    }
    assert_eq!(summary.histograms["election.convergence"].mean, Some(10.0));
    assert_eq!(summary.histograms["election.leaderless"].count, 4);
}
