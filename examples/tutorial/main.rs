//! The algorithm that `docs/tutorial.md` ends with, on the whole command line.

mod algorithm;

fn main() -> std::process::ExitCode {
    terrane::cli::main(terrane::Registry::standard().with_algorithm::<algorithm::MyAlgorithm>())
}
