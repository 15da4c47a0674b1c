//! The machine and the file system that results come from, and whether a run fits them.

use std::{fs, path::Path, thread};

use anyhow::{Context, Result, ensure};
use mpio_drivers::hints::STRIPE_TARGETS;
use rustix::fs::{major, minor, stat, statvfs};
use serde::{Deserialize, Serialize};

use crate::{results::Point, words::rough_size};

/// Rank 0's machine, on a cluster.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Machine {
    pub host: String,
    pub kernel: String,
    pub cpu: String,
    pub cores: usize,
    pub memory: u64,
    pub folder: String,
    pub file_system: String,
}

impl Machine {
    pub fn with_folder(folder: &Path) -> Result<Self> {
        let names = rustix::system::uname();
        let folder = fs::canonicalize(folder).with_context(|| format!("--dir {folder:?}"))?;
        Ok(Self {
            host: names.nodename().to_string_lossy().into(),
            kernel: format!("Linux {}", names.release().to_string_lossy()),
            cpu: field("/proc/cpuinfo", "model name")
                .unwrap_or_else(|| names.machine().to_string_lossy().into()),
            cores: cores(),
            memory: memory("MemTotal").unwrap_or(0),
            file_system: file_system(&folder).unwrap_or("unknown".into()),
            folder: folder.display().to_string(),
        })
    }
}

pub fn cores() -> usize {
    thread::available_parallelism().map_or(1, Into::into)
}

/// A value from a file of `name: value` lines.
fn field(path: &str, name: &str) -> Option<String> {
    let text = fs::read_to_string(path).ok()?;
    let (_, value) = text.lines().find(|line| line.starts_with(name))?.split_once(':')?;
    Some(value.trim().into())
}

fn memory(name: &str) -> Option<u64> {
    mpio_engine::hints::parse_size(&field("/proc/meminfo", name)?)
}

fn file_system(folder: &Path) -> Option<String> {
    let device = stat(folder).ok()?.st_dev;
    let device = format!("{}:{}", major(device), minor(device));
    let mounts = fs::read_to_string("/proc/self/mountinfo").ok()?;
    let mount = mounts.lines().find(|line| line.split(' ').nth(2) == Some(&device))?;
    Some(mount.split_once(" - ")?.1.split(' ').next()?.into())
}

pub fn check_disk(point: &Point, folder: &Path) -> Result<()> {
    let folders = match point.hints.get(STRIPE_TARGETS.name) {
        Some(targets) => targets.split(',').map(|target| Path::new(target.trim())).collect(),
        None => vec![folder],
    };
    // The size that was asked for, so that a full disk is named before any limit of the pattern.
    let bytes = point.workload.bytes(point.ranks).unwrap_or(point.workload.size);
    let bytes = point.workload.replay.as_ref().map_or(bytes, |replay| replay.disk);
    let needed = bytes / folders.len() as u64;
    for folder in folders {
        let status =
            statvfs(folder).with_context(|| format!("cannot use the folder {folder:?}"))?;
        let free = status.f_bavail.saturating_mul(status.f_frsize);
        // A file system without a size, such as ramfs, has no blocks at all.
        ensure!(
            needed <= free || status.f_blocks == 0,
            "the run will not fit the disk: it needs {} of space in {folder:?}, which has {} free",
            rough_size(needed),
            rough_size(free)
        );
    }
    Ok(())
}

/// For a run whose ranks are all on this machine.
pub fn check_memory(needed: u64) -> Result<()> {
    let available = memory("MemAvailable").unwrap_or(u64::MAX);
    ensure!(
        needed <= available,
        "the run will not fit in memory: the ranks hold {} of data, and {} is available",
        rough_size(needed),
        rough_size(available)
    );
    Ok(())
}
