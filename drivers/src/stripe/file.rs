//! The driver of an open striped file.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs::File,
    io,
    ops::Range,
    path::{Path, PathBuf},
    sync::atomic::{
        AtomicBool, AtomicU64,
        Ordering::{Acquire, Relaxed, Release},
    },
};

use mpio_base::stderr;
use mpio_engine::{
    driver::{
        Cache, Driver, FileId, Holder, Lock, LockScope, Locks, OpenMode, Piece, Profile, Striping,
        Writeback,
    },
    hints::{Hints, Key, Value},
};
use parking_lot::Mutex;
use rustix::io::Errno;

use super::{
    damage::{blame, damaged},
    folder::{Draft, Folder, refuse_existing},
    format::as_path,
    map::Map,
    object,
};
use crate::{
    choice::{Choice, Kind},
    descriptor::Descriptor,
    hints::{DRIVER, START_IODEVICE, STRIPE_BACKEND, STRIPE_TARGETS, STRIPING_FACTOR},
    names::folder_of,
    parallel,
    transfer::{Buffer, Failure, Transfer, bytes_before, cut, move_one, reborrow, share},
    writeback::Pacing,
};

/// The most pieces of objects that are held at once, which bounds memory when stripes are tiny.
const PIECES_AT_ONCE: usize = 1 << 16;

const SHARES_OBJECTS: &str = "its objects belong to another folder, and change or vanish with that; \
    `mpio stripe export` makes a real copy, and if the folder was only moved, `mpio stripe adopt` gives them to it";

pub(crate) struct StripedFile {
    folder: Folder,
    map: Map,
    objects: Vec<Descriptor>,
    paths: Vec<PathBuf>,
    /// For each object, whether this rank has written to it since it last sealed its label.
    unsealed: Vec<AtomicBool>,
    /// For each object, a length that this rank has seen it have.
    known_lens: Vec<AtomicU64>,
    transfer: Transfer,
    profile: Profile,
    pacing: Pacing,
    /// How syncing the record and the folders went, once that has been done.
    frame_synced: Mutex<Option<Result<(), Errno>>>,
}

impl StripedFile {
    pub fn open(path: &Path, how: OpenMode, hints: &Hints) -> io::Result<Self> {
        if how.create {
            match refuse_existing(path).and_then(|()| Self::create(path, hints, |_| Ok(()))) {
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists && !how.exclusive => {}
                Ok(file) if how.is_shared => {
                    file.objects.iter().for_each(Descriptor::expect_other_writers);
                    return Ok(file);
                }
                created => return created,
            }
        }
        let folder = Folder::load(path)?;
        let open = |index| folder.open_object(index, &folder.object_path(index), how, hints);
        let objects = (0..folder.record.objects as usize).map(|index| Ok(open(index)?.0));
        let objects = objects.collect::<io::Result<_>>()?;
        let file = Self::new(folder, objects, hints)?;
        if how.write && !file.owns_its_objects()? {
            return Err(io::Error::new(io::ErrorKind::PermissionDenied, SHARES_OBJECTS));
        }
        Ok(file)
    }

    fn owns_its_objects(&self) -> io::Result<bool> {
        self.on(0, |object| self.folder.owns(object))
    }

    pub fn warn_if_shared(&self) {
        if self.owns_its_objects().is_ok_and(|owns| !owns) {
            stderr::warn(format_args!("{:?}: {SHARES_OBJECTS}", self.folder.path));
        }
    }

    /// Creates a file, which appears under its name once `fill` has succeeded.
    pub(super) fn create(
        path: &Path,
        hints: &Hints,
        fill: impl FnOnce(&Self) -> io::Result<()>,
    ) -> io::Result<Self> {
        let (draft, objects) = Draft::create(path, hints)?;
        let file = Self::new(draft.folder.clone(), objects, hints)?;
        fill(&file)?;
        draft.publish()?;
        Ok(file)
    }

    fn new(folder: Folder, objects: Vec<Descriptor>, hints: &Hints) -> io::Result<Self> {
        let (map, choice) =
            (folder.record.map(), Choice::from_hint(hints.text(STRIPE_BACKEND.key())));
        let transfer = Transfer::chosen(choice, hints)?
            .unwrap_or_else(|| Transfer::best_for(&objects, choice, hints));
        let weakest = objects.iter().map(Descriptor::profile).reduce(Profile::weakest);
        let profile = Profile {
            striping: Some(Striping { unit: map.unit, targets: map.objects as u64 }),
            mappable: false,
            ..weakest.expect("a striped file has an object")
        };
        let paths = (0..map.objects).map(|index| folder.object_path(index)).collect();
        let unsealed = objects.iter().map(|_| AtomicBool::new(false)).collect();
        // The first write looks.
        let known_lens = objects.iter().map(|_| AtomicU64::new(u64::MAX)).collect();
        let frame_synced = Mutex::new(None);
        Ok(Self {
            folder,
            map,
            objects,
            paths,
            unsealed,
            known_lens,
            transfer,
            profile,
            pacing: Pacing::default(),
            frame_synced,
        })
    }

    fn on<'a, T>(
        &'a self,
        index: usize,
        act: impl FnOnce(&'a Descriptor) -> io::Result<T>,
    ) -> io::Result<T> {
        act(&self.objects[index]).map_err(|error| blame("object", &self.paths[index], error))
    }

    fn on_each(&self, mut act: impl FnMut(usize, &Descriptor) -> io::Result<()>) -> io::Result<()> {
        (0..self.map.objects).try_for_each(|index| self.on(index, |object| act(index, object)))
    }

    /// The piece as part of an object, if it lies in one stripe and one system call can move it.
    fn whole_in_cache<B: Buffer>(&self, piece: Piece<B>) -> Option<(usize, Piece<B>)> {
        let mut parts = self.map.scatter(std::iter::once(piece));
        let (index, part) = parts.next()?;
        let whole = parts.next().is_none() && self.transfer.is_simple(&self.objects[index], &part);
        whole.then_some((index, part))
    }

    /// Returns for each object the offset from which reading found nothing, or `u64::MAX`.
    fn transfer<B: Buffer>(
        &self,
        parts: impl Iterator<Item = (usize, Piece<B>)>,
    ) -> io::Result<Vec<u64>> {
        let (mut parts, mut ends) = (parts.peekable(), vec![u64::MAX; self.map.objects]);
        while parts.peek().is_some() {
            let mut lists: Vec<Vec<_>> = self.objects.iter().map(|_| Vec::new()).collect();
            parts.by_ref().take(PIECES_AT_ONCE).for_each(|(index, piece)| lists[index].push(piece));
            let found = (self.transfer.run(&self.objects, lists))
                .map_err(|Failure { file, error }| blame("object", &self.paths[file], error))?;
            ends.iter_mut().zip(found).for_each(|(end, found)| *end = found.min(*end));
        }
        Ok(ends)
    }

    /// Finishes a read that passed the ends of objects: what lies within the file is a hole.
    /// Returns `None` if one of those objects has grown since, so that the read is out of date.
    fn fill_holes(&self, pieces: &mut [Piece<&mut [u8]>], ends: &[u64]) -> io::Result<Option<u64>> {
        let size = self.size()?;
        for (index, &end) in ends.iter().enumerate().filter(|&(_, &end)| end != u64::MAX) {
            if self.on(index, |object| object::verify(object, self.folder.record.id, index))?.1
                > end
            {
                return self.on(index, |object| object.has_grown(end)).map(|_| None);
            }
        }
        let within = pieces.iter_mut().map(|piece| cut(reborrow(piece), size).0);
        for (index, part) in self.map.scatter(within) {
            cut(part, ends[index]).1.bytes.fill(0);
        }
        Ok(Some(bytes_before(pieces, size)))
    }

    fn seal(&self, index: usize, object: &Descriptor) -> io::Result<()> {
        if self.unsealed[index].swap(false, Acquire) {
            if object.is_unlinked()? && self.folder.record_path().exists() {
                return Err(damaged("it is missing: it was removed while the file was open"));
            }
            self.known_lens[index]
                .store(object::seal(object, self.folder.record.id, index)?, Relaxed);
        }
        Ok(())
    }

    /// Refuses to write to an object that has been cut, which would fill its loss with zeros.
    fn check_not_cut(&self, index: usize) -> io::Result<()> {
        let known = self.known_lens[index].load(Relaxed);
        self.on(index, |object| {
            if known > self.map.data_start() && object.cached_size()? < known {
                let (_, len) = object::verify(object, self.folder.record.id, index)?;
                self.known_lens[index].store(len, Relaxed);
            }
            Ok(())
        })
    }

    /// Notes that this rank has written to an object up to an offset.
    fn note_write(&self, index: usize, end: u64) -> io::Result<()> {
        self.unsealed[index].store(true, Release);
        match self.known_lens[index].fetch_max(end, Relaxed) < end {
            true => self.on(index, |object| object::mark(object, end)),
            false => Ok(()),
        }
    }

    /// Makes the record and the names of all the parts durable, which creation does not wait for.
    pub(super) fn sync_frame(&self) -> io::Result<()> {
        let sync = || {
            let (record, folder) = (self.folder.record_path(), &*self.folder.path);
            let holders = self.paths.iter().map(|path| folder_of(path));
            let parts: BTreeSet<_> = holders.chain([&record, folder, folder_of(folder)]).collect();
            // A folder may be unreadable, or have been renamed by now.
            parts.into_iter().flat_map(File::open).try_for_each(rustix::fs::fsync)
        };
        let outcome = *self.frame_synced.lock().get_or_insert_with(sync);
        outcome.map_err(|errno| blame("layout record", &self.folder.record_path(), errno.into()))
    }

    pub(super) fn sync_objects(&self) -> io::Result<()> {
        let failure = Mutex::new(Ok(()));
        parallel::for_each(self.map.objects, 0..self.map.objects, |index| {
            // Sealing comes second so that no label reaches the disk ahead of this rank's data.
            let sync = |object: &Descriptor| object.sync().and_then(|()| self.seal(index, object));
            if let Err(error) = self.on(index, sync) {
                *failure.lock() = Err(error);
            }
        });
        failure.into_inner()
    }

    /// The first offset from `offset` on that is not known to be in a hole.
    pub(super) fn next_data(&self, offset: u64) -> io::Result<Option<u64>> {
        let mut starts = Vec::new();
        self.on_each(|index, object| {
            let found = object.next_data(self.map.object_len(index, offset))?;
            starts.extend(found.map(|at| self.map.file_offset(index, at)));
            Ok(())
        })?;
        Ok(starts.into_iter().min())
    }

    /// Whether a file at this path would be inside the folder, or take an object's place.
    pub(super) fn is_home_of(&self, path: &Path) -> bool {
        std::fs::canonicalize(folder_of(path)).is_ok_and(|holder| {
            let path = holder.join(path.file_name().unwrap_or_default());
            holder == self.folder.path || self.paths.contains(&path)
        })
    }

    /// The objects that carry the file's locks, at the file's own offsets. The first decides who
    /// waits; NFS would write whole pages of the others unless they are locked too.
    fn locked_objects(&self) -> Range<usize> {
        0..if self.profile.cache == Cache::PerClient { self.map.objects } else { 1 }
    }
}

impl Driver for StripedFile {
    fn name(&self) -> &'static str {
        Kind::Stripe.name()
    }

    fn id(&self) -> FileId {
        self.objects[0].id()
    }

    fn profile(&self) -> Profile {
        self.profile
    }

    fn report(&self, hints: &mut Hints) {
        self.transfer.report(&self.objects, hints);
        let record = &self.folder.record;
        hints.insert(DRIVER.key(), Value::Text(self.name().into()));
        hints.settle(Key::StripingUnit, Some(Value::Number(record.unit)));
        hints.settle(STRIPING_FACTOR.key(), Some(Value::Number(record.objects.into())));
        hints.settle(START_IODEVICE.key(), Some(Value::Number(record.first_target.into())));
        hints.insert(STRIPE_BACKEND.key(), Value::Text(self.transfer.kind.name().into()));
        let targets = record.targets.iter().map(|it| as_path(&it.absolute).to_string_lossy());
        match targets.collect::<Vec<_>>().join(",") {
            none if none.is_empty() => hints.remove(STRIPE_TARGETS.key()),
            targets => hints.insert(STRIPE_TARGETS.key(), Value::Text(targets)),
        }
    }

    fn read(&self, pieces: &mut [Piece<&mut [u8]>]) -> io::Result<u64> {
        if let [piece] = pieces
            && let Some((index, part)) = self.whole_in_cache(reborrow(piece))
        {
            let (len, end) = (part.bytes.len() as u64, part.end());
            if self.on(index, |object| move_one(object, part))? == end {
                return Ok(len);
            }
        }
        let mut earlier = Vec::new();
        loop {
            let ends = self.transfer(self.map.scatter(pieces.iter_mut().map(reborrow)))?;
            if ends.iter().all(|&end| end == u64::MAX) {
                return Ok(bytes_before(pieces, u64::MAX));
            }
            if let Some(found) = self.fill_holes(pieces, &ends)? {
                return Ok(found);
            }
            if ends == earlier {
                return Err(io::Error::other("an object ends before its size says it does"));
            }
            earlier = ends;
        }
    }

    fn reread(&self, piece: Piece<&mut [u8]>) -> io::Result<u64> {
        let span = piece.offset..piece.end();
        let bypass = |index: usize| {
            let range = self.map.object_range(index, &span);
            self.on(index, |object| object.bypass(range))
        };
        let _exact = (0..self.map.objects).map(bypass).collect::<io::Result<Vec<_>>>()?;
        self.read(&mut [piece])
    }

    fn write(&self, pieces: &[Piece<&[u8]>]) -> io::Result<()> {
        if let [piece] = pieces
            && let Some((index, part)) = self.whole_in_cache(share(piece))
        {
            self.check_not_cut(index)?;
            let end = part.end();
            self.on(index, |object| move_one(object, part))?;
            return self.note_write(index, end);
        }
        let parts = || self.map.scatter(pieces.iter().map(share));
        let mut ends = BTreeMap::new();
        ends.extend(parts().map(|(index, part)| (index, part.end())));
        ends.keys().try_for_each(|&index| self.check_not_cut(index))?;
        self.transfer(parts())?;
        ends.into_iter().try_for_each(|(index, end)| self.note_write(index, end))
    }

    fn size(&self) -> io::Result<u64> {
        let mut size = 0;
        self.on_each(|index, object| {
            size = self.map.file_size(index, object.size()?).max(size);
            Ok(())
        })?;
        Ok(size)
    }

    fn set_size(&self, size: u64) -> io::Result<()> {
        let id = self.folder.record.id;
        self.pacing.note_resize();
        self.on_each(|index, object| {
            let len = object::resize(object, id, index, self.map.object_len(index, size))?;
            self.known_lens[index].store(len, Relaxed);
            Ok(())
        })
    }

    fn preallocate(&self, size: u64) -> io::Result<()> {
        (0..self.map.objects).try_for_each(|index| self.check_not_cut(index))?;
        self.on_each(|index, object| {
            object.allocate(self.map.object_range(index, &(0..size)))?;
            self.unsealed[index].store(true, Release);
            self.seal(index, object)
        })
    }

    fn sync(&self) -> io::Result<()> {
        self.pacing.note_sync();
        self.sync_objects().and_then(|()| self.sync_frame())
    }

    fn flush(&self) -> io::Result<()> {
        self.on_each(|_, object| object.flush())
    }

    fn evict(&self) -> io::Result<()> {
        self.on_each(|_, object| object.evict())
    }

    fn refresh(&self) -> io::Result<()> {
        self.on_each(|_, object| object.refresh())
    }

    fn refresh_at_open(&self) -> io::Result<()> {
        self.on_each(|_, object| object.refresh_at_open())
    }

    fn close(&self) -> io::Result<()> {
        self.on_each(|index, object| self.seal(index, object).and_then(|()| object.close()))
    }

    fn reserve(&self, next: Range<u64>, end: u64) {
        let Some(range) = self.pacing.to_reserve(next, end) else { return };
        for (index, object) in self.objects.iter().enumerate() {
            object.reserve(self.map.object_range(index, &range));
        }
    }

    fn write_back(&self, range: Range<u64>, when: Writeback) {
        let Some(range) = self.pacing.to_write_back(range, when) else { return };
        for (index, object) in self.objects.iter().enumerate() {
            object.start_writeback(self.map.object_range(index, &range));
        }
    }

    fn locks(&self) -> Option<&dyn Locks> {
        (self.profile.locks != LockScope::Absent).then_some(self)
    }
}

impl Locks for StripedFile {
    fn try_lock(&self, range: Range<u64>, kind: Lock) -> io::Result<bool> {
        for index in self.locked_objects() {
            let locked = self.on(index, |object| object.try_lock(range.clone(), kind));
            if !matches!(locked, Ok(true)) {
                self.objects[..index].iter().rev().for_each(|it| drop(it.unlock(range.clone())));
                return locked;
            }
        }
        Ok(true)
    }

    fn unlock(&self, range: Range<u64>) -> io::Result<()> {
        let unlock = |index| self.on(index, |object| object.unlock(range.clone()));
        // A failure must not leave the others locked.
        let outcomes: Vec<_> = self.locked_objects().rev().map(unlock).collect();
        outcomes.into_iter().collect()
    }

    fn holder(&self, range: Range<u64>, kind: Lock) -> io::Result<Option<Holder>> {
        let holder = |index| self.on(index, |object| object.holder(range.clone(), kind));
        self.locked_objects().map(holder).find_map(Result::transpose).transpose()
    }
}
