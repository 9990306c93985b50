//! Why the main failures happen. A finding is printed only while one of its claims fails.

use crate::chapter6::{HIGH, LOW};
use crate::quantity::Quantity;
use crate::table::{Runs, Study};
use crate::verdict::{Claim, Verdict};

type Finding = (&'static [u32], fn(&Study) -> String);

const FINDINGS: [Finding; 9] = [
    (&[28, 29], heights),
    (&[24, 25, 50], tables),
    (&[12, 13], ring_messages),
    (&[14, 51], cut_off_requests),
    (&[34, 35], waits),
    (&[5, 6], entries),
    (&[17, 46], short_hops),
    (&[18, 52], stale_routes),
    (&[39], small_network),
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
         and each report triggers updates: at Mob 5, R(BV) is {idle} at λ {LOW} and {busy} at λ {HIGH}. With little \
         traffic most breaks go unnoticed, so more speed adds nothing. On a static network only the periodic \
         broadcasts remain, while each node that RL's token reaches tells each neighbour its new height: saturated, \
         at n 25, R(BV) is {ring} and R(RL) {reverse}. This depends on the update period, which the thesis does not \
         state."
    )
}

fn ring_messages(study: &Study) -> String {
    let idle = at(study, "BV", "1", LOW).per_entry("algorithm.repeats");
    let [slow, fast] = ["1", "10"].map(|mob| at(study, "BV", mob, "0.01"));
    let [repeats, first] = ["algorithm.repeats", "algorithm.messages"].map(|c| [&slow, &fast].map(|r| r.per_entry(c)));
    format!(
        "Movement does make BV retransmit, and already at Mob 1: {idle} times per entry at λ {LOW}. At λ 0.01 that \
         figure goes from {} at Mob 1 to {} at Mob 10. But a slower round also finds more nodes waiting, and serves \
         them all for the same n + 1 messages. First transmissions per entry go from {} to {}, which outweighs the \
         retransmissions.",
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
         Splits are few and differ in length, so RL's intervals are wide, and several of its claims stay undecided."
    )
}

fn waits(study: &Study) -> String {
    let runs = ["RL", "BV", "DH"].map(|name| at(study, name, "10", HIGH));
    let [rl, bv, dh] = runs.each_ref().map(Runs::wait);
    let [rl_loop, bv_loop, dh_loop] = runs.map(|runs| Quantity::from(25.0 * 600.0) / runs.entries() - 10.0 - 1.0);
    format!(
        "When nodes move, the ring waits longest. One unreachable node or stale route stops its round, whereas RL and \
         DH go on serving the part that has the token. At Mob 10 and λ {HIGH}, W is {bv} s for BV, {rl} s for RL and \
         {dh} s for DH. A closed loop obeys W ≈ nT/A − 1/λ − 1 s, where T is the duration. That gives {bv_loop}, \
         {rl_loop} and {dh_loop}, slightly more since W leaves out unserved requests. So at high load fewer entries \
         mean longer waits, and claim 35 cannot hold together with 5 and 6."
    )
}

fn entries(study: &Study) -> String {
    let [rl, dh] = ["RL", "DH"].map(|name| at(study, name, "10", HIGH).entries());
    let delay =
        |name| study.still.at([name, "saturated", "25"]).pooled("mutex.sync_delay.mean", "mutex.sync_delay.count");
    format!(
        "At high load the entries are set by the gap from one exit to the next entry. BV's token goes straight to the \
         nearest node, while RL's climbs back along the queues and shares the channel with its own height updates: \
         saturated and static, the gap is {} ms for BV and {} ms for RL. DH looks for its successor while it is still \
         inside, and loses less to movement: at Mob 10 and λ {HIGH}, A(RL) is {rl} and A(DH) {dh}.",
        delay("BV") * 1000.0,
        delay("RL") * 1000.0
    )
}

fn short_hops(study: &Study) -> String {
    let [rl, bv, dh] = ["RL", "BV", "DH"].map(|name| study.still.at([name, "saturated", "25"]).hops());
    let [busy_rl, busy_dh] = ["RL", "DH"].map(|name| at(study, name, "0", HIGH).hops());
    format!(
        "These two claims contradict each other, and which is right depends on the load. Each Request of DH travels \
         all the way to the token, whereas RL's stop at the first node that has already asked: at Mob 0 and λ {HIGH}, \
         H(DH) is {busy_dh} and H(RL) {busy_rl}. When saturated, a node asks as it leaves, so the token is still near \
         and DH's Requests are short: at n 25, H is {dh} for DH, {bv} for BV and {rl} for RL."
    )
}

fn stale_routes(study: &Study) -> String {
    let [slow, fast] = ["1", "10"].map(|mob| at(study, "DH", mob, HIGH).hops());
    let ring = study.moving.at(["BV", "saturated", "5"]);
    format!(
        "Routes grow longer as nodes move. TORA's heights keep a way down, but not the shortest: at λ {HIGH}, H(DH) \
         goes from {slow} at Mob 1 to {fast} at Mob 10. Bellman-Ford's routes can loop until the news of a break has \
         spread: saturated at Mob 5, a message of BV crosses {} links where the diameter is {}. BV's figures under \
         movement therefore say as much about its router as about the ring.",
        ring.hops() / ring.messages(),
        ring.mean("network.diameter")
    )
}

fn small_network(study: &Study) -> String {
    let [small, large] = ["10", "100"].map(|n| study.still.at(["RL", "saturated", n]).messages());
    format!(
        "A saturated round crosses each of a tree's n − 1 edges four times, so M(RL) is 4(n − 1)/n: {small} at n 10 \
         and {large} at n 100. The claim is right for large n, and a small network lies on the edge of our tolerance."
    )
}
