//! The `terrane` program.

fn main() -> std::process::ExitCode {
    terrane::cli::main(terrane::Registry::standard())
}
