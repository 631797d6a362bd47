//! What a figure was measured on. Nothing here names a host, a user or a path.

use std::{fmt, fs, thread};

use bloom_core::Simd;
use serde::{Deserialize, Serialize};
use sysinfo::{CpuRefreshKind, MemoryRefreshKind, RefreshKind, System};

use crate::{escape, workspace_dir};

/// The hardware, system and compiler. It displays as one Markdown sentence without a full stop.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Machine {
    /// The processor's brand, design and widest vectors: `AMD EPYC (Zen 3, AVX2)`.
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
        let widest = Simd::available().next().unwrap_or_else(Simd::detect);
        Self {
            cpu: format!("{} ({}, {})", brand.trim(), design(), level_name(widest)),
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

/// A vector level as its maker spells it: `AVX2`, `AVX-512`, `NEON`, or `portable code`.
pub fn level_name(simd: Simd) -> String {
    match simd.to_string().as_str() {
        "avx512" => "AVX-512".into(),
        "portable" => "portable code".into(),
        name => name.to_uppercase(),
    }
}

/// In a virtual machine the brand may be no more than "AMD EPYC", which spans five designs.
#[cfg(target_arch = "x86_64")]
fn design() -> String {
    let Some(info) = raw_cpuid::CpuId::new().get_feature_info() else {
        return "x86-64".into();
    };
    let name = match (info.family_id(), info.model_id()) {
        (0x17, ..0x30) => "Zen 1",
        (0x17, _) => "Zen 2",
        (0x19, ..0x10 | 0x20..0x60) => "Zen 3",
        (0x19, _) => "Zen 4",
        (0x1a, ..0x50 | 0x60..0x80) => "Zen 5",
        (6, 0x55) => "Skylake or Cascade Lake",
        (6, 0x6a | 0x6c) => "Ice Lake",
        (6, 0x8f) => "Sapphire Rapids",
        (6, 0xcf) => "Emerald Rapids",
        (family, model) => return format!("family {family}, model {model}"),
    };
    name.into()
}

#[cfg(not(target_arch = "x86_64"))]
fn design() -> String {
    std::env::consts::ARCH.into()
}

fn huge_page_mode() -> Option<String> {
    let modes = fs::read_to_string("/sys/kernel/mm/transparent_hugepage/enabled").ok()?;
    modes.split(['[', ']']).nth(1).map(Into::into)
}

/// The version of a crate in the workspace's `Cargo.lock`; several are joined by "and".
pub fn crate_version(name: &str) -> Option<String> {
    let lock = fs::read_to_string(workspace_dir().join("Cargo.lock")).ok()?;
    // Cargo writes each package's version on the line after its name.
    let name_line = format!("name = \"{name}\"");
    let pairs = lock.lines().zip(lock.lines().skip(1));
    let version_lines = pairs.filter(|(line, _)| *line == name_line);
    let versions = version_lines.filter_map(|(_, line)| line.split('"').nth(1).map(String::from));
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
    fn the_description_names_the_design_the_vectors_and_the_compiler() {
        let description = Machine::detect().to_string();
        let widest = level_name(Simd::available().next().unwrap());
        assert!(description.contains(&escape(&format!("({}, {widest})", design()))));
        assert!(description.contains("rustc 1."));
    }
}
