//! Takes from a worker on Linux all but its stdio, its memory and its threads.

use std::collections::BTreeMap;
use std::error::Error;

use landlock::{ABI, Access, AccessFs, AccessNet, Ruleset, RulesetAttr};
use seccompiler::{
    BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition, SeccompFilter,
    SeccompRule,
};

const ALLOWED: &[libc::c_long] = &[
    libc::SYS_read,
    libc::SYS_write,
    libc::SYS_writev,
    libc::SYS_ppoll,
    libc::SYS_brk,
    libc::SYS_mmap,
    libc::SYS_mremap,
    libc::SYS_munmap,
    libc::SYS_mprotect,
    libc::SYS_madvise,
    libc::SYS_futex,
    libc::SYS_sched_yield,
    libc::SYS_sched_getaffinity,
    libc::SYS_set_robust_list,
    libc::SYS_rseq,
    libc::SYS_gettid,
    libc::SYS_rt_sigaction,
    libc::SYS_rt_sigprocmask,
    libc::SYS_rt_sigreturn,
    libc::SYS_sigaltstack,
    libc::SYS_restart_syscall,
    libc::SYS_clock_gettime,
    libc::SYS_gettimeofday,
    libc::SYS_clock_nanosleep,
    libc::SYS_getrandom,
    libc::SYS_exit,
    libc::SYS_exit_group,
];

/// Applies to the calling thread and to those that it starts.
pub(super) fn apply() -> Result<(), Box<dyn Error>> {
    // A core dump would put real data on disk, and standard error is a file.
    for (resource, most) in [(libc::RLIMIT_CORE, 0), (libc::RLIMIT_FSIZE, 1 << 20)] {
        // SAFETY: the pointer is to a live, initialised value.
        unsafe { libc::setrlimit(resource, &libc::rlimit { rlim_cur: most, rlim_max: most }) };
    }
    // A second wall, where the kernel has Landlock. The filter below must always succeed.
    let ruleset = Ruleset::default().handle_access(AccessFs::from_all(ABI::V5))?;
    ruleset.handle_access(AccessNet::from_all(ABI::V5))?.create()?.restrict_self()?;

    let mut rules: BTreeMap<i64, Vec<SeccompRule>> =
        ALLOWED.iter().map(|&call| (call as _, Vec::new())).collect();
    let thread = libc::CLONE_THREAD as u64;
    let only_threads =
        SeccompCondition::new(0, SeccompCmpArgLen::Qword, SeccompCmpOp::MaskedEq(thread), thread)?;
    rules.insert(libc::SYS_clone as _, vec![SeccompRule::new(vec![only_threads])?]);
    // "No such call" makes the C library fall back from `clone3`, whose flags no filter can read.
    let refuse = SeccompAction::Errno(libc::ENOSYS as u32);
    let filter = SeccompFilter::new(
        rules,
        refuse,
        SeccompAction::Allow,
        std::env::consts::ARCH.try_into()?,
    )?;
    Ok(seccompiler::apply_filter(&BpfProgram::try_from(filter)?)?)
}

/// Returns once the other end of standard input is closed, without reading from it.
pub(super) fn wait_for_hangup() {
    let mut input = libc::pollfd { fd: 0, events: libc::POLLRDHUP, revents: 0 };
    // SAFETY: one live entry, and null for "no timeout" and "no signal mask".
    while unsafe { libc::ppoll(&raw mut input, 1, std::ptr::null(), std::ptr::null()) } < 1 {}
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_locked_thread_has_no_files_sockets_or_programs_and_can_still_start_threads() {
        const MARK: &str = "STANDIN_TEST_LOCKED";
        // The limits on file sizes hold for the whole process, so this needs one of its own.
        if std::env::var_os(MARK).is_none() {
            let mut again = std::process::Command::new(std::env::current_exe().unwrap());
            let output = again.arg("a_locked_thread_has").env(MARK, "1").output().unwrap();
            return assert!(
                String::from_utf8_lossy(&output.stdout).contains("1 passed"),
                "{output:?}"
            );
        }
        let file = tempfile::NamedTempFile::new().unwrap();
        let abilities = || {
            [
                std::fs::read(file.path()).is_ok(),
                std::fs::write(file.path(), "x").is_ok(),
                std::net::TcpListener::bind("127.0.0.1:0").is_ok(),
                std::process::Command::new("true").status().is_ok(),
            ]
        };
        assert_eq!(abilities(), [true; 4]);
        let locked = || {
            super::apply().unwrap();
            std::thread::scope(|inner| inner.spawn(abilities).join().unwrap())
        };
        assert_eq!(std::thread::scope(|scope| scope.spawn(locked).join().unwrap()), [false; 4]);
    }
}
