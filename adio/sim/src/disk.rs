//! The one file of a simulation: on its server, and in the caches of the nodes.
//!
//! A client is as forgetful as its [`Cache`] allows. It keeps all that it has read, and all that it
//! is given to write, until it is told otherwise.

use std::collections::HashMap;

use mpio_engine::driver::Cache;

#[derive(Default)]
pub(crate) struct Disk {
    pub size: u64,
    /// Kept only in a recorded simulation. Otherwise the file reads as zeros, and nothing is cached.
    pub bytes: Option<Vec<u8>>,
    /// By node.
    clients: HashMap<usize, Client>,
}

#[derive(Default)]
struct Client {
    /// The file as the kernel has it.
    pages: Option<Vec<u8>>,
    /// The same behind the kernel, where a client that caches writes has a cache of its own.
    copy: Option<Vec<u8>>,
    unflushed: Vec<(u64, Vec<u8>)>,
}

fn put(file: &mut Vec<u8>, offset: u64, piece: &[u8]) {
    let range = offset as usize..offset as usize + piece.len();
    file.resize(file.len().max(range.end), 0);
    file[range].copy_from_slice(piece);
}

/// Returns how many bytes lay before the end of the file.
fn get(file: &[u8], offset: u64, piece: &mut [u8]) -> u64 {
    let rest = file.get(offset as usize..).unwrap_or_default();
    let len = piece.len().min(rest.len());
    piece[..len].copy_from_slice(&rest[..len]);
    len as u64
}

/// One node's way to the file.
pub(crate) struct Mount<'a> {
    pub disk: &'a mut Disk,
    pub node: usize,
    pub cache: Cache,
}

impl Disk {
    pub fn resize(&mut self, size: u64) {
        self.size = size;
        self.bytes.iter_mut().for_each(|bytes| bytes.resize(size as usize, 0));
    }

    fn store(&mut self, offset: u64, piece: &[u8]) {
        self.size = self.size.max(offset + piece.len() as u64);
        self.bytes.iter_mut().for_each(|bytes| put(bytes, offset, piece));
    }
}

impl Mount<'_> {
    fn client(&mut self) -> Option<&mut Client> {
        let caches = self.cache.keeps_reads() && self.disk.bytes.is_some();
        caches.then(|| self.disk.clients.entry(self.node).or_default())
    }

    /// The file as a read past the kernel's cache finds it.
    fn behind_kernel(&mut self) -> Vec<u8> {
        let (mut file, cache) = (self.disk.bytes.clone().unwrap_or_default(), self.cache);
        let Some(client) = self.client() else { return file };
        client.unflushed.iter().for_each(|(offset, piece)| put(&mut file, *offset, piece));
        if cache == Cache::WriteBack { client.copy.get_or_insert(file).clone() } else { file }
    }

    /// A client may fetch a file as soon as it looks up its name.
    pub fn open(&mut self) {
        if self.client().is_some() {
            self.read(0, &mut []);
        }
    }

    /// Returns how many bytes lay before the end of the file.
    pub fn read(&mut self, offset: u64, piece: &mut [u8]) -> u64 {
        if let Some(pages) = self.client().map(|client| client.pages.take()) {
            let pages = pages.unwrap_or_else(|| self.behind_kernel());
            let len = get(&pages, offset, piece);
            self.client().into_iter().zip([pages]).for_each(|(it, pages)| it.pages = Some(pages));
            return len;
        }
        if let Some(bytes) = &self.disk.bytes {
            return get(bytes, offset, piece);
        }
        let len = piece.len().min(self.disk.size.saturating_sub(offset) as usize);
        piece[..len].fill(0);
        len as u64
    }

    pub fn write(&mut self, offset: u64, piece: &[u8]) {
        let holds = self.cache.keeps_writes();
        if let Some(client) = self.client() {
            client.pages.iter_mut().for_each(|pages| put(pages, offset, piece));
            client.copy = None;
            if holds {
                return client.unflushed.push((offset, piece.into()));
            }
        }
        self.disk.store(offset, piece);
    }

    pub fn size(&mut self) -> u64 {
        if self.client().is_some() { self.behind_kernel().len() as u64 } else { self.disk.size }
    }

    pub fn resize(&mut self, size: impl FnOnce(u64) -> u64) {
        self.flush();
        self.disk.resize(size(self.disk.size));
        self.refresh();
    }

    pub fn flush(&mut self) {
        let unflushed = self.client().map(|client| std::mem::take(&mut client.unflushed));
        unflushed.iter().flatten().for_each(|(offset, piece)| self.disk.store(*offset, piece));
    }

    pub fn evict(&mut self) {
        self.client().into_iter().for_each(|client| client.pages = None);
    }

    pub fn refresh(&mut self) {
        self.client().into_iter().for_each(|client| (client.pages, client.copy) = (None, None));
    }
}
