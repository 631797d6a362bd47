//! What a figure was measured on. Nothing here names a host, a user or a path.

use std::{fmt, fs, thread};

use serde::{Deserialize, Serialize};
use sysinfo::{CpuRefreshKind, MemoryRefreshKind, RefreshKind, System};

use crate::{escape, workspace_dir};

/// The hardware, system and compiler. It displays as one Markdown sentence without a full stop.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Machine {
    /// The processor's brand and architecture.
    pub cpu: String,
    /// How many threads can run at once.
    pub cores: usize,
    /// Installed memory in bytes.
    pub memory: u64,
    /// The operating system and its version.
    pub os: String,
    /// The compiler's version line.
    pub rustc: String,
    /// Linux's mode for transparent huge pages: `always`, `madvise` or `never`.
    pub huge_pages: Option<String>,
}

impl Machine {
    /// Describes the machine that runs this program.
    pub fn detect() -> Self {
        let system = System::new_with_specifics(
            RefreshKind::nothing()
                .with_cpu(CpuRefreshKind::nothing())
                .with_memory(MemoryRefreshKind::nothing().with_ram()),
        );
        let brand = system.cpus().first().map_or("unknown", |cpu| cpu.brand());
        Self {
            cpu: format!("{} ({})", brand.trim(), std::env::consts::ARCH),
            cores: thread::available_parallelism().map_or(1, usize::from),
            memory: system.total_memory(),
            os: System::long_os_version().unwrap_or_else(|| std::env::consts::OS.into()),
            rustc: env!("RUSTC_VERSION").into(),
            huge_pages: huge_page_mode(),
        }
    }
}

impl fmt::Display for Machine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (cpu, os) = (escape(&self.cpu), escape(&self.os));
        let gibibytes = self.memory as f64 / f64::from(1 << 30);
        write!(f, "{cpu}, {} cores, {gibibytes:.0} GiB, {os}", self.cores)?;
        if let Some(mode) = &self.huge_pages {
            write!(f, ", transparent huge pages set to `{mode}`")?;
        }
        write!(f, ", {}", self.rustc)
    }
}

fn huge_page_mode() -> Option<String> {
    let modes = fs::read_to_string("/sys/kernel/mm/transparent_hugepage/enabled").ok()?;
    modes.split(['[', ']']).nth(1).map(Into::into)
}

/// The version of a crate in the workspace's `Cargo.lock`; several are joined by "and".
pub fn crate_version(name: &str) -> Option<String> {
    #[derive(Deserialize)]
    struct Lock {
        package: Vec<Package>,
    }
    #[derive(Deserialize)]
    struct Package {
        name: String,
        version: String,
    }

    let text = fs::read_to_string(workspace_dir().join("Cargo.lock")).ok()?;
    let packages = toml::from_str::<Lock>(&text).ok()?.package.into_iter();
    let versions = packages.filter(|p| p.name == name).map(|p| p.version);
    versions.reduce(|all, next| format!("{all} and {next}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn versions_come_from_the_lock_file() {
        let own = crate_version("bench-kit");
        assert_eq!(own.as_deref(), Some(env!("CARGO_PKG_VERSION")));
        assert_eq!(crate_version("not a crate"), None);
    }

    #[test]
    fn the_description_names_the_architecture_and_compiler() {
        let description = Machine::detect().to_string();
        assert!(description.contains(&escape(std::env::consts::ARCH)));
        assert!(description.contains("rustc 1."));
    }
}
