//! The `meltmap` command.

fn main() -> std::process::ExitCode {
    meltmap::cli::main()
}
