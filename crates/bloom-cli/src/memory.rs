//! How much memory the process may use.

use std::fs;
use std::path::Path;

use sysinfo::{MemoryRefreshKind, RefreshKind, System};

/// The memory of the machine, or of the process's container or systemd unit if that is less.
pub(crate) fn available() -> u64 {
    let memory = MemoryRefreshKind::nothing().with_ram();
    let system = System::new_with_specifics(RefreshKind::nothing().with_memory(memory));
    let groups = fs::read_to_string("/proc/self/cgroup").unwrap_or_default();
    limits_of(&groups, Path::new("/sys/fs/cgroup")).fold(system.total_memory(), u64::min)
}

/// The limits of the control groups that `groups` lists, and of those above them, which bind too.
///
/// The `sysinfo` that builds with our oldest Rust reads only the root group.
fn limits_of(groups: &str, mount: &Path) -> impl Iterator<Item = u64> {
    let files = groups.lines().filter_map(move |line| {
        let (controllers, group) = line.split_once(':')?.1.split_once(":/")?;
        let (root, file) = match controllers {
            "" => (mount.to_owned(), "memory.max"),
            "memory" => (mount.join("memory"), "memory.limit_in_bytes"),
            _ => return None,
        };
        Some(
            Path::new(group)
                .ancestors()
                .map(move |group| root.join(group).join(file)),
        )
    });
    files
        .flatten()
        .filter_map(|file| fs::read_to_string(file).ok()?.trim().parse().ok())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_units_own_group_and_those_above_it_limit_the_memory() {
        let mount = tempfile::tempdir().unwrap();
        for (file, limit) in [
            ("system.slice/bloom.service/memory.max", "200\n"),
            ("system.slice/other.service/memory.max", "1\n"),
            ("system.slice/memory.max", "max\n"),
            ("memory.max", "300\n"),
            ("memory/old/memory.limit_in_bytes", "400\n"),
        ] {
            let path = mount.path().join(file);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, limit).unwrap();
        }
        let limits = |groups| Vec::from_iter(limits_of(groups, mount.path()));
        assert_eq!(limits("0::/system.slice/bloom.service\n"), [200, 300]);
        assert_eq!(
            limits("5:cpu:/system.slice\n4:memory:/old/unmounted\n"),
            [400]
        );
    }
}
