//! Nothing is lost, and nothing is mixed in.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use terrane::Random;

use crate::support::{Desk, Reply};
use crate::{GRID, SCENARIO};

const TERRANE: &str = env!("CARGO_BIN_EXE_terrane");

fn files(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    entries.flat_map(|path| if path.is_dir() { files(&path) } else { vec![path] }).collect()
}

impl Desk {
    fn stored(&self) -> Vec<PathBuf> {
        files(&self.path("o/runs")).into_iter().filter(|path| path.extension().is_some()).collect()
    }

    fn start(&self) -> Child {
        self.command("sweep e.toml --out o --jobs 2").stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
    }

    fn await_runs(&self, child: &mut Child, count: usize) {
        while self.stored().len() < count && child.try_wait().unwrap().is_none() {
            std::thread::sleep(Duration::from_millis(1));
        }
    }

    #[track_caller]
    fn assert_makes(&self, runs: usize) -> Reply {
        let reply = self.sweep("o");
        assert!(reply.out.contains(&format!(" {runs} made now")), "{reply:?}");
        reply
    }
}

#[test]
fn any_number_of_jobs_and_two_sweeps_at_once_give_the_same_bytes() {
    let desk = Desk::for_sweep(GRID);
    for jobs in [1, 5] {
        assert_eq!(desk.terrane(&format!("sweep e.toml --out {jobs} --jobs {jobs}")).status, 0);
    }
    let replies = [desk.start(), desk.start()].map(|child| Reply::from(child.wait_with_output().unwrap()));
    assert!(replies.iter().all(|reply| reply.status == 0), "{replies:?}");
    assert!(replies.iter().any(|reply| reply.out.contains(" 0 made now")), "one waits for the other");
    assert!(desk.outputs("1") == desk.outputs("5") && desk.outputs("1") == desk.outputs("o"));
}

#[test]
fn killed_at_random_moments_it_ends_as_an_unbroken_sweep_does() {
    let (desk, mut random) = (Desk::for_sweep(&GRID.replace("seeds = 5", "seeds = 15")), Random::new(1, 0, 0));
    desk.sweep("unbroken");
    for runs in [0, 1, 9, 17, 30, 44, 59, 60, 60] {
        let mut child = desk.start();
        desk.await_runs(&mut child, runs);
        std::thread::sleep(Duration::from_micros(random.below(20_000)));
        child.kill().and_then(|()| child.wait()).unwrap();
        if runs > 0 {
            let (reply, missing) = (desk.terrane("report o"), 60 - desk.stored().len());
            let told = format!("{missing} of 60 runs are missing");
            assert_eq!([reply.err.contains(&told), desk.read("o/report.html").contains(&told)], [missing > 0; 2]);
            assert_eq!(desk.rows("o/runs.csv").iter().filter(|run| run["status"] == "missing").count(), missing);
        }
    }
    desk.assert_makes(0);
    assert!(desk.outputs("o") == desk.outputs("unbroken"));
    assert_eq!(files(&desk.path("o")).len(), files(&desk.path("unbroken")).len());
}

#[cfg(unix)]
#[test]
fn an_interrupt_keeps_the_finished_runs_and_no_part_of_another() {
    let desk = Desk::for_sweep("seeds = 1\nvary.duration = ['10 s', '300 d']");
    let mut child = desk.start();
    desk.await_runs(&mut child, 1);
    assert!(Command::new("sh").args(["-c", &format!("kill -INT {}", child.id())]).status().unwrap().success());
    let reply = Reply::from(child.wait_with_output().unwrap());
    assert!(reply.status == 130 && reply.err.contains("1 of 2 runs are missing"), "{reply:?}");
    assert_eq!(desk.rows("o/points.csv").iter().map(|point| &point["status"]).collect::<Vec<_>>(), ["ok", "missing"]);
    desk.experiment("seeds = 1\nvary.duration = ['10 s', '20 s']");
    desk.assert_makes(1);
}

#[cfg(unix)]
#[test]
fn after_a_failed_write_or_a_damaged_file_the_same_command_mends_it() {
    let desk = Desk::for_sweep(GRID);
    desk.sweep("unbroken");
    // A limit on the size of files stands in for a full disk: first for the runs, then for the tables.
    for blocks in [6, 40] {
        let script = format!("trap '' XFSZ; ulimit -f {blocks}; exec \"$0\" sweep e.toml --out o");
        let output = Command::new("sh").args(["-c", &script, TERRANE]).current_dir(desk.path("")).output();
        let reply = Reply::from(output.unwrap());
        assert!(
            reply.status == 3 && reply.err.contains("cannot write") && reply.err.contains("same command"),
            "{reply:?}"
        );
    }
    let stored = desk.stored();
    fs::write(&stored[0], &fs::read(&stored[0]).unwrap()[..100]).unwrap();
    fs::copy(&stored[1], &stored[2]).unwrap();
    desk.assert_makes(2);
    assert!(desk.outputs("o") == desk.outputs("unbroken"));
}

#[test]
fn more_values_and_seeds_reuse_what_is_finished() {
    let desk = Desk::for_sweep("seeds = 2\nvary.algorithm.think_time = ['60 s']");
    desk.assert_makes(2);
    desk.write("s.toml", format!("# The same scenario.\nmac.protocol = 'dcf'\n{SCENARIO}"));
    desk.experiment("seeds = 3\nvary.algorithm.think_time = ['5 s', '1 min']");
    desk.assert_makes(4);
    desk.sweep("fresh");
    assert!(desk.outputs("o") == desk.outputs("fresh"));
}

#[test]
fn a_changed_scenario_input_or_executable_is_noticed_and_never_mixed_in() {
    let desk = Desk::for_sweep("seeds = 2\nset.traffic.flows = 'f.csv'");
    let flows = |rate| {
        desk.write("f.csv", format!("source,destination,start_s,stop_s,packets_per_s,bytes\n0,1,0,10,{rate},64"))
    };
    let sent = || desk.rows("o/points.csv")[0]["traffic.sent_mean"].clone();
    flows(1);
    desk.assert_makes(2);
    flows(2);
    assert!(
        desk.assert_makes(2).err.contains("2 stored run(s) are from another scenario, input file") && sent() == "20"
    );
    desk.write("s.toml", SCENARIO.replace("60 s", "5 s"));
    assert!(desk.assert_makes(2).err.contains("4 stored run(s)") && sent() == "10");

    let script = "cp \"$0\" other && echo >> other && ./other sweep e.toml --out o";
    let reply =
        Reply::from(Command::new("sh").args(["-c", script, TERRANE]).current_dir(desk.path("")).output().unwrap());
    assert!(reply.out.contains(" 2 made now") && reply.err.contains("6 stored run(s) are from another executable"));
}

#[test]
fn the_results_of_others_and_later_formats_are_left_alone() {
    let desk = Desk::for_sweep("seeds = 1");
    desk.terrane("run s.toml --out run");
    desk.sweep("o");
    assert_eq!(desk.terrane("sweep e.toml --out run").status, 2);
    assert_eq!(desk.terrane("run s.toml --out o").status, 2);
    desk.write("o/sweep.json", desk.read("o/sweep.json").replacen("\"format\": 1", "\"format\": 2", 1));
    for command in ["sweep e.toml --out o", "report o"] {
        let reply = desk.terrane(command);
        assert!(reply.status == 2 && reply.err.contains("it has format 2"), "{reply:?}");
    }
}
