//! The places where loaded libraries keep the addresses of the functions that they import.

use std::{
    ffi::{CStr, c_char, c_int, c_void},
    ops::Range,
    slice,
    sync::atomic::{AtomicUsize, Ordering::SeqCst},
};

use libc::{Elf64_Rela, Elf64_Sym, PF_W, PROT_READ, PROT_WRITE, PT_DYNAMIC, PT_GNU_RELRO, PT_LOAD};

/// Tags of the dynamic section: two tables, and two lists of relocations with their sizes.
const STRINGS: usize = 5;
const SYMBOLS: usize = 6;
const RELOCATIONS: [(usize, usize); 2] = [(7, 8), (23, 2)];
/// The tag that counts the relocations at the head of the first list, which name no symbol.
const RELATIVE: usize = 0x6fff_fff9;

pub struct Import {
    pub name: String,
    /// Whether the importer's own stub stands for the function in the whole process.
    pub has_stub: bool,
    place: usize,
    /// Whether the loader has made its page read-only, or `None` if it never was writable.
    is_protected: Option<bool>,
}

/// Makes each import lead to a function, and says whether it could.
///
/// # Safety
/// Each function can stand in for the imported one, whose library is still loaded.
pub unsafe fn redirect(mut imports: Vec<(Import, *const ())>) -> bool {
    imports.sort_by_key(|(import, _)| import.place);
    let page_of = |it: &Import| (it.place - it.place % page_size(), it.is_protected);
    imports.chunk_by(|(a, _), (b, _)| page_of(a) == page_of(b)).all(|imports| {
        let (page, Some(is_protected)) = page_of(&imports[0].0) else { return false };
        let protect = |access| {
            // SAFETY: the page holds relocated data, and gets back the protection that it had.
            !is_protected || unsafe { libc::mprotect(page as *mut c_void, 1, access) } == 0
        };
        let is_writable = protect(PROT_READ | PROT_WRITE);
        if is_writable {
            for (import, function) in imports {
                // SAFETY: the place holds an address, which other threads only read.
                unsafe { AtomicUsize::from_ptr(import.place as *mut usize) }
                    .store(function.addr(), SeqCst);
            }
            protect(PROT_READ);
        }
        is_writable
    })
}

fn page_size() -> usize {
    // SAFETY: it only returns a number.
    unsafe { libc::sysconf(libc::_SC_PAGESIZE) as usize }
}

struct Search {
    is_wanted: fn(&[u8]) -> bool,
    found: Vec<Import>,
}

pub fn all(is_wanted: fn(&[u8]) -> bool) -> Vec<Import> {
    unsafe extern "C" fn visit(
        info: *mut libc::dl_phdr_info,
        _: usize,
        search: *mut c_void,
    ) -> c_int {
        // SAFETY: the loader describes a library, and passes the search below.
        unsafe { (*search.cast::<Search>()).add(&*info) };
        0
    }
    let mut search = Search { is_wanted, found: Vec::new() };
    // SAFETY: the function takes such a search.
    unsafe { libc::dl_iterate_phdr(Some(visit), (&raw mut search).cast()) };
    search.found
}

impl Search {
    /// # Safety
    /// The library stays loaded meanwhile.
    unsafe fn add(&mut self, library: &libc::dl_phdr_info) -> Option<()> {
        let base = library.dlpi_addr as usize;
        // SAFETY: the library has so many headers.
        let headers =
            unsafe { slice::from_raw_parts(library.dlpi_phdr, library.dlpi_phnum.into()) };
        let segments = |kind, flags| {
            let found =
                headers.iter().filter(move |it| it.p_type == kind && it.p_flags & flags == flags);
            found.map(|it| base + it.p_vaddr as usize..base + (it.p_vaddr + it.p_memsz) as usize)
        };
        let Range { start, end } = segments(PT_DYNAMIC, 0).next()?;
        // SAFETY: that segment is pairs of a tag and a value.
        let tags = unsafe { slice::from_raw_parts(start as *const [usize; 2], (end - start) / 16) };
        let value = |tag| Some(tags.iter().take_while(|it| it[0] != 0).find(|it| it[0] == tag)?[1]);
        // Not every loader adds the base to these.
        let address = |tag| value(tag).map(|it| if it < base { base + it } else { it });
        let (strings, symbols) =
            (address(STRINGS)? as *const c_char, address(SYMBOLS)? as *const Elf64_Sym);
        for ((list, size), unnamed) in RELOCATIONS.into_iter().zip([value(RELATIVE), None]) {
            let Some((list, size)) = address(list).zip(value(size)) else { continue };
            // SAFETY: the list has that size, and its entries name symbols, which name strings.
            let all = unsafe {
                slice::from_raw_parts(list as *const Elf64_Rela, size / size_of::<Elf64_Rela>())
            };
            let named = all.iter().skip(unnamed.unwrap_or(0));
            for relocation in named.filter(|it| it.r_info >> 32 != 0 && it.r_addend == 0) {
                // SAFETY: as above.
                let symbol = unsafe { &*symbols.add((relocation.r_info >> 32) as usize) };
                if symbol.st_shndx != 0 {
                    continue;
                }
                // SAFETY: as above.
                let name = unsafe { CStr::from_ptr(strings.add(symbol.st_name as usize)) };
                if !(self.is_wanted)(name.to_bytes()) {
                    continue;
                }
                let place = base + relocation.r_offset as usize;
                let is_protected = segments(PT_GNU_RELRO, 0)
                    .any(|it| (it.start..it.end - it.end % page_size()).contains(&place));
                let is_data = segments(PT_LOAD, PF_W).any(|it| it.contains(&place));
                let (has_stub, is_protected) =
                    (symbol.st_value != 0, is_data.then_some(is_protected));
                self.found.push(Import {
                    name: name.to_string_lossy().into(),
                    has_stub,
                    place,
                    is_protected,
                });
            }
        }
        Some(())
    }
}
