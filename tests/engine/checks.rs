//! The checks catch wrong algorithms, and hold for a right one through partitions.

use terrane::algorithm::{Algorithm, Context, Message, Profile, Setup};
use terrane::testing::Script;
use terrane::{Document, Duration, Execution, Invalid, Layout, NodeId, Registry, RunError, Scenario, Verdict};

use crate::support::{metric, simulate};

#[derive(Clone, Debug)]
enum Word {
    Asks,
    Objects,
}

impl Message for Word {
    fn name(&self) -> &'static str {
        "Word"
    }

    fn bytes(&self) -> u32 {
        1
    }
}

/// Enters unless someone objects in time, which a node beyond a partition cannot.
struct SilenceIsConsent {
    opposed: bool,
}

impl Algorithm for SilenceIsConsent {
    const NAME: &str = "silence";
    const ABOUT: &str = "Unsafe under a partition";
    type Options = ();
    type Message = Word;
    type Timer = ();

    fn prepare(_: &mut (), _: &Setup) -> Result<Profile, Invalid> {
        Ok(Profile::mutex())
    }

    fn new(_: &mut Context<Self>) -> Self {
        SilenceIsConsent { opposed: false }
    }

    fn request(&mut self, ctx: &mut Context<Self>) {
        self.opposed = false;
        ctx.flood(Word::Asks);
        ctx.set_timer((), Duration::from_secs(3));
    }

    fn receive(&mut self, ctx: &mut Context<Self>, from: NodeId, word: Word) {
        assert!(ctx.now().as_secs_f64() < 9000.0, "it gave way");
        match word {
            Word::Asks if ctx.is_inside() => ctx.flood_to(from, Word::Objects),
            Word::Asks => {}
            Word::Objects => self.opposed = true,
        }
    }

    /// It never asks again after an objection, so it starves too.
    fn timer(&mut self, ctx: &mut Context<Self>, (): ()) {
        if !self.opposed {
            ctx.enter();
        }
    }
}

fn silence() -> Script {
    Script::line("silence", 2).registry(Registry::standard().with_algorithm::<SilenceIsConsent>()).section(20.0)
}

#[test]
fn an_overlap_under_a_partition_is_reported_with_both_nodes_and_its_time() {
    let story = silence().requests("1@0 0@10").link_down(0, 1, 5.0).run();
    let safety = &story.summary().checks["mutex.safety"];
    assert_eq!((safety.verdict, &safety.nodes[..]), (Verdict::Violated, &[NodeId(1), NodeId(0)][..]));
    assert_eq!(safety.time_s, Some(1013.0));
}

#[test]
fn a_request_left_unserved_is_reported_with_its_wait() {
    let story = silence().requests("1@0 0@10").until(4000.0).run();
    let checks = &story.summary().checks;
    assert_eq!((checks["mutex.safety"].verdict, checks["mutex.service"].verdict), (Verdict::Held, Verdict::Violated));
    assert_eq!(checks["mutex.service"].evidence["unserved"], serde_json::json!([{ "node": 0, "waited_s": 3990.0 }]));
}

#[test]
fn a_check_that_was_never_put_to_the_test_is_undecided() {
    let unasked = Script::line("reverse-link", 3).set("algorithm.load", "scripted").run();
    assert!(unasked.summary().checks.values().all(|check| check.verdict == Verdict::Undecided));
    let cut_off = Script::line("reverse-link", 2).link_down(0, 1, 0.0).requests("1@5").run();
    assert_eq!(cut_off.summary().checks["mutex.service"].verdict, Verdict::Undecided);
}

#[test]
fn a_request_that_goes_down_with_its_node_is_neither_served_nor_forgotten() {
    for (requests, explanation) in [
        ("2@0", "all 1 request(s) went down with their nodes"),
        ("0@0 2@0", "1 request(s) were served, and 1 went down with their nodes"),
    ] {
        let story = Script::line("central", 3).requests(requests).crash(2, 0.5).run();
        assert_eq!(story.summary().checks["mutex.service"].explanation, explanation);
    }
}

#[test]
fn a_token_that_goes_down_with_its_holder_is_reported_lost() {
    let story = Script::line("reverse-link", 3).requests("2@0 0@50").restart(2, 20.0..30.0).run();
    let conservation = &story.summary().checks["token.conservation"];
    assert_eq!((conservation.verdict, &conservation.nodes[..]), (Verdict::Violated, &[NodeId(2)][..]));
    assert_eq!(story.order(), [2]);
}

#[test]
fn a_panic_in_one_region_stops_all_and_names_the_node_and_the_time() {
    let text = "duration = '1 h'
                nodes.positions = [[0, 0], [200, 0], [400, 0]]
                algorithm.name = 'silence'
                mac.protocol = 'ideal'
                script = { hop_delay = 1, requests = [{ node = 0, at = 9000 }] }";
    let mut document = Document::parse(text).unwrap();
    document.set("duration", "10 h").unwrap();
    let scenario = Scenario::new(&document, &Registry::standard().with_algorithm::<SilenceIsConsent>()).unwrap();
    let mut execution = Execution::default();
    (execution.threads, execution.regions) = (Some(3), Some(Layout::Grid { columns: 3, rows: 1 }));
    execution.epoch = Some(Duration::from_secs(1000));
    let Err(RunError::Failure(failure)) = terrane::run(&scenario, &execution) else { panic!("it ran") };
    assert_eq!(failure.to_string(), "node 1 failed at 9001 s: it gave way");
}

#[test]
fn the_story_of_a_panic_goes_up_to_the_message_that_caused_it() {
    let text = "duration = 9100\nalgorithm.name = 'silence'\nhunt.faults = []
                script = { links = [[0, 1]], hop_delay = 1, requests = [{ node = 0, at = 9000 }] }";
    let registry = Registry::standard().with_algorithm::<SilenceIsConsent>();
    let hunt = terrane::Hunt::new(&Document::parse(text).unwrap(), &registry).unwrap();
    let story = hunt.run(1).unwrap().counterexample.unwrap().story;
    assert!(story[story.len() - 2].contains("node 1 gets"), "{story:#?}");
}

#[test]
fn reverse_link_is_safe_through_partitions_on_dcf_and_serves_all_once_the_network_settles() {
    for seed in 1..=6 {
        let summary = simulate(&format!(
            "seed = {seed}
             duration = 260
             terrain = {{ width = 800, height = 800 }}
             nodes = {{ count = 12, connected = true }}
             mobility = {{ model = 'random-waypoint', min_speed = 5, max_speed = 20, stop_at = 90, return_time = 20 }}
             algorithm = {{ name = 'reverse-link', think_time = 5, critical_section = 0.5, stop_requests_at = 100 }}"
        ));
        assert!(metric(&summary, "network.partitions") > 0.0 && metric(&summary, "mutex.entries") > 20.0);
        assert!(summary.checks.values().all(|check| check.verdict == Verdict::Held), "{seed}: {:?}", summary.checks);
    }
}
