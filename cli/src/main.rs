//! The `standin` command.

fn main() -> std::process::ExitCode {
    standin_cli::main()
}
