//! What the hunt finds, and what it leaves alone.

use terrane::{Counterexample, Document, Execution, Hunt, Registry, Scenario, Verdict};

use crate::flawed;

/// Everyone is in range of everyone.
fn room(algorithm: &str) -> String {
    format!(
        "duration = '30 s'\nterrain = {{ width = 100, height = 100 }}\nnodes.count = 7\nmac.protocol = 'ideal'
         [algorithm]\nthink_time = '3 s'\ncritical_section = '500 ms'\n{algorithm}"
    )
}

fn roaming(algorithm: &str) -> String {
    format!(
        "duration = '1 min'\nterrain = {{ width = 500, height = 500 }}\nnodes.count = 10\nmac.protocol = 'ideal'
         mobility = {{ model = 'random-waypoint', max_speed = 20 }}\n[algorithm]\n{algorithm}"
    )
}

/// Whatever is found must replay from its own text.
fn hunt(scenario: &str, check: Option<&str>, seeds: u64) -> Option<Counterexample> {
    let registry = flawed::registry();
    let hunt = Hunt::new(&Document::parse(scenario).unwrap(), &registry).unwrap();
    let hunt = if let Some(check) = check { hunt.only(check).unwrap() } else { hunt };
    let found = hunt.run(seeds).unwrap().counterexample?;
    let replay = Scenario::new(&Document::parse(&found.scenario).unwrap(), &registry).unwrap();
    let summary =
        terrane::run(&replay, &Execution::default()).unwrap_or_else(|error| panic!("{error}\n{}", found.scenario));
    assert_eq!(summary.checks[&found.check].verdict, Verdict::Violated);
    assert_eq!(summary.checks[&found.check].explanation, found.explanation);
    Some(found)
}

#[test]
fn each_flaw_is_caught_within_a_thousand_seeds_and_shrunk() {
    let cases = [
        ("name = 'permissions'\nflaw = 'present-clock'", "mutex.safety", 4),
        ("name = 'permissions'\nflaw = 'idle-clock'", "mutex.safety", 3),
        ("name = 'permissions'\nlook_ahead = true\nflaw = 'no-second-request'", "mutex.service", 3),
        ("name = 'passing'\nflaw = 'idle-holder-keeps'", "mutex.service", 2),
        ("name = 'passing'\nflaw = 'forgets-token'", "mutex.service", 2),
        ("name = 'passing'\nflaw = 'takes-token-back'", "mutex.safety", 3),
        ("name = 'votes'\nflaw = 'fails-newcomer-only'", "mutex.service", 7),
    ];
    for (algorithm, check, most_nodes) in cases {
        let found = hunt(&room(algorithm), Some(check), 1000).unwrap_or_else(|| panic!("not caught: {algorithm}"));
        println!("{algorithm:?}: seed {}, {:?}", found.seed, found.shrunk);
        assert!(found.shrunk.nodes <= most_nodes && found.shrunk.requests <= 12, "{}", found.scenario);
    }
}

#[test]
fn without_their_flaws_the_same_algorithms_pass() {
    for algorithm in
        ["name = 'permissions'", "name = 'permissions'\nlook_ahead = true", "name = 'passing'", "name = 'votes'"]
    {
        assert_eq!(hunt(&room(algorithm), None, 60).map(|found| found.scenario), None);
    }
}

#[test]
fn the_printed_token_recovery_makes_a_second_token_and_the_safe_one_does_not() {
    let scenario = |recovery| {
        roaming(&format!("name = 'derhab'\nrecovery = '{recovery}'\n[hunt]\nfaults = ['crash', 'partition']"))
    };
    let found = hunt(&scenario("printed"), Some("mutex.safety"), 500).unwrap();
    assert!(found.shrunk.nodes <= 5 && found.story.iter().filter(|line| line.contains("ENTERS")).count() >= 2);
    assert!(hunt(&scenario("safe"), Some("mutex.safety"), 100).is_none());
}

#[test]
fn every_shipped_algorithm_passes_a_small_hunt_under_the_faults_that_it_claims_to_survive() {
    for name in Registry::standard().algorithms() {
        for (mac, seeds) in [("ideal", 12), ("dcf", 2)] {
            let scenario = roaming(&format!("name = '{name}'")).replace("ideal", mac);
            assert_eq!(hunt(&scenario, None, seeds).map(|found| found.scenario), None, "{name} on {mac}");
        }
    }
}
