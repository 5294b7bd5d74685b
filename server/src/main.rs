fn main() -> std::process::ExitCode {
    empanel::run()
}
