//! What the command accepts and refuses.

use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

/// Runs three nodes, with `lines` from line 5 of the scenario on. Returns the status, standard error and the folder.
fn run(lines: &str, values: &str) -> (i32, String, TempDir) {
    let folder = TempDir::new().unwrap();
    let scenario = format!("duration = 2500\nscript.links = [[0, 1], [1, 2]]\n\n[algorithm]\n{lines}\n");
    std::fs::write(folder.path().join("s.toml"), scenario).unwrap();
    std::fs::write(folder.path().join("values.txt"), values).unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_terrane"));
    let output = command.args(["run", "s.toml", "--out", "o"]).current_dir(&folder).output().unwrap();
    (output.status.code().unwrap(), String::from_utf8(output.stderr).unwrap(), folder)
}

fn read(folder: &TempDir, name: &str) -> String {
    std::fs::read_to_string(folder.path().join("o").join(name)).unwrap()
}

#[test]
fn what_cannot_work_is_refused_with_its_line() {
    for (name, line, values, words) in [
        ("sigma", "quorum = 1", "", "two nodes could both collect 1 votes from 3 replicas; give from 2 to 3"),
        ("sigma", "quorum = 4", "", "nobody could collect"),
        ("sigma", "quorum = 1\nreplicas = 2", "", "give from 2 to 2"),
        ("sigma", "replicas = 4", "", "give at most 3"),
        ("sigma", "replicas = 0", "", "at least 1"),
        ("sigma", "retry = '2 s'", "", "less than 2 s"),
        ("sigma", "resources = 0", "", "from 1 to 10000"),
        ("sigma", "resources = 4000000000", "", "from 1 to 10000"),
        ("sigma", "resources = ['a', 'a']", "", "listed twice"),
        ("central", "coordinator = 3", "", "0 to 2"),
        ("two-tier", "stations = 3", "", "leave no host"),
        ("vasudevan", "values = [1, 2]", "", "2 value(s) for 3 node(s)"),
        ("vasudevan", "values = [1, 2, 3, 4]", "", "4 value(s) for 3 node(s)"),
        ("vasudevan", "values = [1, 2.5, 3]", "", "item 2"),
        ("vasudevan", "values = 3", "", "expected a list"),
        ("vasudevan", "values = 'missing.txt'", "", "missing.txt"),
        ("vasudevan", "values = 'values.txt'", "1 2", "values.txt has 2 value(s)"),
        ("vasudevan", "values = 'values.txt'", "1\n2\n3\n4", "values.txt, line 4"),
        ("vasudevan", "values = 'values.txt'", "1\nnan\n3", "values.txt, line 2"),
    ] {
        let (status, error, _) = run(&format!("name = '{name}'\n{line}"), values);
        let key = format!("algorithm.{}", line.split(' ').next().unwrap());
        assert!(status == 2 && ["s.toml:6", &key, words].iter().all(|part| error.contains(part)), "{line}: {error}");
    }
}

#[test]
fn values_come_from_a_list_a_file_or_the_seed() {
    let leader = |line: &str, file: &str| {
        let (_, _, folder) = run(&format!("name = 'vasudevan'\n{line}"), file);
        let summary: Value = serde_json::from_str(&read(&folder, "summary.json")).unwrap();
        summary["checks"]["election.agreement"]["leaders"][0]["leader"].as_u64().unwrap()
    };
    assert_eq!(leader("values = [9, -4, 2]", ""), 0);
    assert_eq!(leader("values = 'values.txt'", "\u{feff}# battery\r\n-3, 8\t7 # last\r\n"), 1);

    let drawn = |seed| {
        terrane::testing::Script::line("vasudevan", 3).set("seed", seed).until(0.0).set("warm_up", 0).run().leader(0)
    };
    assert_eq!((0..12).filter_map(drawn).collect::<std::collections::BTreeSet<_>>().len(), 3);
}

#[test]
fn the_timeline_covers_a_long_run_in_at_most_a_thousand_rows() {
    let (_, _, folder) = run("name = 'height-election'\n[[faults]]\nkind = 'crash'\nnode = 1\nat = 2002", "");
    let timeline = read(&folder, "timeline.csv");
    let rows: Vec<_> = timeline.lines().collect();
    assert_eq!(
        rows[0],
        "interval,start_s,live_nodes,components,led_share,agreed_share,leaderless_share,leader_changes"
    );
    assert_eq!(rows[500..503], ["499,1996,3,1,1,1,0,0", "500,2000,2.5,1.5,1,1,0,1", "501,2004,2,2,1,1,0,0"]);
    assert_eq!(rows.len(), 1 + 2500 / 4);
}
