//! Why the main failures happen. A finding is printed only while one of its claims fails.

use crate::chapter6::{HIGH, LOW};
use crate::table::{Runs, Study};
use crate::verdict::{Claim, Verdict};

type Finding = (&'static [u32], fn(&Study) -> String);

const FINDINGS: [Finding; 7] = [
    (&[28, 29], heights),
    (&[24, 50], tables),
    (&[12, 13], ring_messages),
    (&[14, 51], cut_off_requests),
    (&[33, 34, 35], waits),
    (&[5, 6], entries),
    (&[17, 18, 46, 52], hops),
];

pub fn text(study: &Study, claims: &[Claim]) -> String {
    let fails = |number: &&u32| claims.iter().any(|c| c.number == **number && c.verdict() == Verdict::Fails);
    let paragraphs = FINDINGS.iter().filter_map(|(numbers, explain)| {
        let failed: Vec<_> = numbers.iter().filter(fails).map(u32::to_string).collect();
        let plural = if failed.len() > 1 { "s" } else { "" };
        (!failed.is_empty()).then(|| format!("**Claim{plural} {}.** {}", failed.join(", "), explain(study)))
    });
    paragraphs.collect::<Vec<_>>().join("\n\n")
}

fn at<'a>(study: &'a Study, algorithm: &str, mob: &str, load: &str) -> Runs<'a> {
    study.chapter6.at([algorithm, mob, load])
}

fn heights(study: &Study) -> String {
    let [dh0, dh10, rl0, rl10] =
        [("DH", "0"), ("DH", "10"), ("RL", "0"), ("RL", "10")].map(|(name, mob)| at(study, name, mob, LOW).routing());
    format!(
        "Heights cost more as nodes move. Both ends of a new link must learn each other's height, and a node that \
         loses its last way down must announce a new one, whether or not anyone is asking. At λ {LOW}, from Mob 0 to \
         10, R(DH) goes from {dh0} to {dh10}, and R(RL) from {rl0} to {rl10}."
    )
}

fn tables(study: &Study) -> String {
    let [idle, busy] = [LOW, HIGH].map(|load| at(study, "BV", "5", load).routing());
    let [ring, reverse] = ["BV", "RL"].map(|name| study.still.at([name, "saturated", "25"]).routing());
    format!(
        "BV's routing is cheap until traffic finds a broken link. The MAC reports a break only when a packet fails, \
         and each report triggers updates: at Mob 5, R(BV) is {idle} at λ {LOW} and {busy} at λ {HIGH}. On a static \
         network only the periodic broadcasts remain, while each node that RL's token reaches tells each neighbour \
         its new height: saturated, at n 25, R(BV) is {ring} and R(RL) {reverse}. This depends on the update period, \
         which the thesis does not state."
    )
}

fn ring_messages(study: &Study) -> String {
    let [slow, fast] = ["1", "10"].map(|mob| at(study, "BV", mob, "0.01"));
    let [repeats, first] = ["algorithm.repeats", "algorithm.messages"].map(|c| [&slow, &fast].map(|r| r.per_entry(c)));
    format!(
        "Speed does make BV retransmit: at λ 0.01, {} times per entry at Mob 1 and {} at Mob 10. But a slower round \
         also finds more nodes waiting, and serves them all for the same n + 1 messages. First transmissions per \
         entry go from {} to {}, which outweighs the retransmissions.",
        repeats[0], repeats[1], first[0], first[1]
    )
}

fn cut_off_requests(study: &Study) -> String {
    let [still, slow] = ["0", "1"].map(|mob| at(study, "RL", mob, HIGH).messages());
    let requests = study.quiet.at(["RL", "cut-off"]).mean("transmissions.Request");
    let split = at(study, "RL", "1", LOW).mean("network.partitioned_share");
    format!(
        "RL is costly whenever the network splits. A part without the token raises its heights and repeats its \
         Requests as fast as the links allow: one waiting node causes {requests} Requests in 30 s. Even at Mob 1 the \
         network is split for a share {split} of the time, so M(RL) at λ {HIGH} goes from {still} at Mob 0 to {slow}. \
         The cost comes from a few long splits, which is why RL's intervals are wide."
    )
}

fn waits(study: &Study) -> String {
    let [rl, bv, dh] = ["RL", "BV", "DH"].map(|name| at(study, name, "10", HIGH));
    let [still_bv, still_dh] = ["BV", "DH"].map(|name| at(study, name, "0", "0.01").wait());
    let predicted = |runs: &Runs| crate::quantity::Quantity::from(25.0 * 600.0) / runs.entries() - 11.0;
    format!(
        "When nodes move, the ring waits longest. One unreachable node or stale route stops its round, whereas RL and \
         DH go on serving the part that has the token. At Mob 10 and λ {HIGH}, W is {} s for BV, {} s for RL and {} s \
         for DH. A closed loop obeys W ≈ nT/A − 1/λ − 1 s, which gives {}, {} and {}. So at high load fewer entries \
         mean longer waits, and claim 35 cannot hold together with 5 and 6. Without movement the three are close: at \
         λ 0.01, W(DH) is {still_dh} s and W(BV) {still_bv} s.",
        bv.wait(),
        rl.wait(),
        dh.wait(),
        predicted(&bv),
        predicted(&rl),
        predicted(&dh)
    )
}

fn entries(study: &Study) -> String {
    let [rl, dh] = ["RL", "DH"].map(|name| at(study, name, "10", HIGH).entries());
    let delay =
        |name| study.still.at([name, "saturated", "25"]).pooled("mutex.sync_delay.mean", "mutex.sync_delay.count");
    format!(
        "At high load the entries are set by the gap from one exit to the next entry. BV's token goes straight to the \
         nearest node, while RL's climbs back along the queues and shares the channel with its own height updates: \
         saturated and static, the gap is {} ms for BV and {} ms for RL. At Mob 10 and λ {HIGH}, A(RL) is {rl} and \
         A(DH) {dh}.",
        delay("BV") * 1000.0,
        delay("RL") * 1000.0
    )
}

fn hops(study: &Study) -> String {
    let [rl, bv, dh] = ["RL", "BV", "DH"].map(|name| study.still.at([name, "saturated", "25"]).hops());
    let [slow, fast] = ["1", "10"].map(|mob| at(study, "DH", mob, HIGH).hops());
    let ring = study.moving.at(["BV", "saturated", "5"]).hops();
    format!(
        "Hops follow the routes, not the count of messages. Saturated and static, at n 25, H is {rl} for RL, {bv} for \
         BV and {dh} for DH. Routes that were right when they were made grow longer as nodes move: H(DH) at λ {HIGH} \
         goes from {slow} at Mob 1 to {fast} at Mob 10, and saturated at Mob 5, H(BV) is {ring}, since Bellman-Ford's \
         routes can loop until the news of a break has spread."
    )
}
