//! The encoding against offsets taken from Lustre's header, and the logic against a stand-in.

use std::{cell::RefCell, ops::Range};

use mpio_engine::{driver::Direction, hints::Hints};
use rustix::io::Errno;

use super::*;

/// A file that records its requests, refuses some of them and gives the others one answer.
#[derive(Default)]
struct Fake {
    answer: Vec<u8>,
    /// By the number of the request.
    refusals: Vec<(usize, Errno)>,
    asked: RefCell<Vec<(u32, Vec<u8>)>>,
}

impl Control for Fake {
    fn control(&self, request: u32, buffer: &mut [u8; MAX_LAYOUT_LEN]) -> io::Result<()> {
        let number = self.asked.borrow().len();
        self.asked.borrow_mut().push((request, buffer.to_vec()));
        if let Some((_, errno)) = self.refusals.iter().find(|refusal| refusal.0 == number) {
            return Err((*errno).into());
        }
        buffer[..self.answer.len()].copy_from_slice(&self.answer);
        Ok(())
    }
}

fn put(bytes: &mut [u8], at: usize, field: &[u8]) {
    bytes[at..at + field.len()].copy_from_slice(field);
}

/// A version 1 layout, or version 3 with a pool, that lists these targets.
fn plain(pool: bool, pattern: u32, unit: u32, count: u16, targets: &[u32]) -> Vec<u8> {
    let (magic, head) = if pool { (0x0BD3_0BD0u32, 48) } else { (0x0BD1_0BD0, 32) };
    let mut bytes = vec![0xAA; head + 24 * targets.len()];
    put(&mut bytes, 0, &magic.to_ne_bytes());
    put(&mut bytes, 4, &pattern.to_ne_bytes());
    put(&mut bytes, 24, &unit.to_ne_bytes());
    put(&mut bytes, 28, &count.to_ne_bytes());
    put(&mut bytes, 30, &0xFFFFu16.to_ne_bytes());
    if pool {
        put(&mut bytes, 32, b"flash\0");
    }
    for (n, target) in targets.iter().enumerate() {
        put(&mut bytes, head + 24 * n + 20, &target.to_ne_bytes());
    }
    bytes
}

fn composite(components: &[(u32, Vec<u8>)]) -> Vec<u8> {
    let mut bytes = vec![0; 32 + 48 * components.len()];
    put(&mut bytes, 0, &0x0BD6_0BD0u32.to_ne_bytes());
    put(&mut bytes, 14, &(components.len() as u16).to_ne_bytes());
    for (n, (flags, component)) in components.iter().enumerate() {
        let (entry, start) = (32 + 48 * n, bytes.len() as u32);
        put(&mut bytes, entry + 4, &flags.to_ne_bytes());
        put(&mut bytes, entry + 24, &start.to_ne_bytes());
        put(&mut bytes, entry + 28, &(component.len() as u32).to_ne_bytes());
        bytes.extend(component);
    }
    bytes
}

fn describe(answer: Vec<u8>) -> Description {
    let file = Fake { answer, ..Fake::default() };
    let found = Description::of(&file).unwrap();
    assert_eq!(file.asked.take()[0].0, GET_STRIPE);
    found
}

/// The unit, stripes and first target that an answer gives, where there are 48 targets.
fn read(answer: Vec<u8>) -> Option<(u64, u64, Option<u64>)> {
    describe(answer).layout(|_| Some(48)).map(|it| (it.unit, it.count, it.first_target))
}

/// For a job of so many nodes, in a folder whose pool has the targets 4 to 9.
fn requests(hints: &str, nodes: usize, default: &Description) -> Vec<Request> {
    Request::for_wish(&Wish::new(&Hints::from_list(hints), nodes), default, &[4, 5, 6, 7, 8, 9], 5)
}

fn request(hints: &str) -> Option<Request> {
    requests(hints, 1, &Description { count: 1, ..Description::default() }).into_iter().next()
}

#[test]
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
fn requests_have_the_numbers_of_the_header() {
    assert_eq!([SET_STRIPE, GET_STRIPE], [0x4008_669A, 0x4008_669B]);
    assert_eq!([site::COUNT_TARGETS, lock_ahead::ADVISE], [0x8008_66A8, 0x8020_66FA]);
    assert_eq!(site::GET_NAME, [0x8080_667F, 0xC008_6683]);
    assert_eq!(DELAY_CREATE.bits(), 0o100_020_400);
}

#[test]
fn a_request_has_the_layout_of_lov_user_md() {
    #[repr(C, packed)]
    struct UserMd {
        magic: u32,
        pattern: u32,
        _object: [u64; 2],
        size: u32,
        count: u16,
        offset: u16,
    }
    let hints = "striping_unit=4m;striping_factor=6;start_iodevice=3";
    let bytes: [u8; 32] = request(hints).unwrap().encode().try_into().unwrap();
    // SAFETY: the sizes are equal, and integers take any bits.
    let md = unsafe { std::mem::transmute::<[u8; 32], UserMd>(bytes) };
    assert_eq!(
        (md.magic, md.pattern, md.size, md.count, md.offset),
        (0x0BD1_0BD0, 1, 4 << 20, 6, 3)
    );
}

#[test]
fn hints_become_a_layout_that_lustre_takes() {
    let numbers = |hints: &str| request(hints).map(|it| (it.unit, it.count, it.first_target));
    assert_eq!(numbers("striping_unit=0;cb_nodes=2"), None);
    assert_eq!(numbers("striping_unit=1"), Some((65536, 0xFFFF, 0xFFFF)));
    assert_eq!(numbers("striping_unit=65537").unwrap().0, 131_072);
    assert_eq!(numbers("striping_unit=4g").unwrap().0, 0xFFFF_0000);
    assert_eq!(numbers("romio_lustre_start_iodevice=3"), Some((0, 0xFFFF, 3)));
    assert_eq!(numbers("striping_factor=-1;start_iodevice=-1"), Some((0, 0xFFFF, 0xFFFF)));
    assert_eq!(numbers("striping_unit=1m;striping_factor=0").unwrap().1, 0);
}

#[test]
fn a_plain_default_is_widened_to_the_nodes_within_its_pool() {
    let widened = |nodes, default| {
        let request = requests("", nodes, &describe(default)).pop()?;
        Some((request.count, request.unit, String::from_utf8(request.pool).unwrap()))
    };
    let with = |pool, count| plain(pool, 1, 4 << 20, count, &[]);
    assert_eq!(widened(3, with(false, 1)), Some((3, 4 << 20, String::new())));
    assert_eq!(widened(100, with(true, 2)), Some((6, 4 << 20, "flash".into())));
    let kept = [
        with(false, 3),
        with(false, 0xFFFF),
        plain(false, 0x201, 1 << 20, 2, &[]),
        plain(false, 0x100, 1 << 20, 0, &[]),
        composite(&[(0, with(false, 1))]),
    ];
    assert!(kept.into_iter().all(|default| widened(3, default).is_none()));
}

#[test]
fn hints_keep_the_pool_that_holds_the_bulk_of_a_file() {
    let (pooled, free) =
        ((0, plain(true, 1, 1 << 20, 1, &[])), (0, plain(false, 1, 1 << 20, 4, &[])));
    for (components, pool) in
        [([free.clone(), pooled.clone()], "flash\0"), ([pooled, free], "ignore\0")]
    {
        let bytes = requests("striping_factor=2", 1, &describe(composite(&components)))[0].encode();
        assert_eq!((word(&bytes, 0), bytes.len()), (Some(0x0BD3_0BD0), 48));
        assert!(bytes[32..].starts_with(pool.as_bytes()));
    }
    assert_eq!(site::indexes("my-OST-fs-OST000a_UUID\nfs-OST0100_UUID\n"), [10, 256]);
}

#[test]
fn overstriping_falls_back_to_one_stripe_on_each_target() {
    let chain = |hints, nodes| {
        let requests = requests(hints, nodes, &Description::default()).into_iter();
        Vec::from_iter(requests.map(|it| (it.pattern, it.count, it.targets)))
    };
    assert_eq!(chain("striping_factor=6", 1), [(1, 6, vec![])]);
    assert_eq!(chain("striping_factor=7", 1), [(0x201, 7, vec![]), (1, 6, vec![])]);
    assert_eq!(chain("overstriping_ratio=2", 9), [(0x201, 12, vec![]), (1, 6, vec![])]);
    let on_two = [(0x201, 6, vec![9, 4, 9, 4, 9, 4]), (0x201, 6, vec![]), (1, 2, vec![])];
    assert_eq!(chain("overstriping_ratio=3", 2), on_two);
    assert_eq!(chain("overstriping_ratio=3;striping_factor=6", 5), on_two);

    let bytes = request("overstriping_ratio=2;start_iodevice=7").unwrap().encode();
    assert_eq!((word(&bytes, 0), half(&bytes, 30), bytes.len()), (Some(0x0BD5_0BD0), Some(7), 96));
    assert_eq!([68, 92].map(|at| word(&bytes, at)), [Some(7); 2]);
}

#[test]
fn creation_reopens_only_if_every_layout_is_refused() {
    let how = OpenMode { exclusive: true, ..OpenMode::CREATE };
    let requests = requests("striping_factor=8", 1, &Description::default());
    for (refusals, asked) in [
        (vec![], 1),
        (vec![(0, Errno::EXIST)], 1),
        (vec![(0, Errno::INVAL)], 2),
        (vec![(0, Errno::INVAL), (1, Errno::NOSPC)], 0),
    ] {
        let opens = RefCell::new(Vec::new());
        let open = |how: OpenMode, flags| {
            opens.borrow_mut().push((how.exclusive, flags));
            Ok(Fake { refusals: refusals.clone(), ..Fake::default() })
        };
        let seen = create(&requests, how, &open).unwrap().asked.take();
        let expected = [(true, DELAY_CREATE), (false, OFlags::empty())];
        assert_eq!(opens.take(), expected[..1 + usize::from(asked == 0)]);
        let is_it = |((code, bytes), it): (&(_, Vec<u8>), &Request)| {
            *code == SET_STRIPE && bytes.starts_with(&it.encode())
        };
        assert!(seen.len() == asked && seen.iter().zip(&requests).all(is_it));
    }
}

/// Its kind, mode, flags and bytes.
type Advice = (u16, u16, u32, Range<u32>);

/// The advices of each request since the last look.
fn advices(file: &Fake) -> Vec<Vec<Advice>> {
    let decode = |(code, bytes): (u32, Vec<u8>)| {
        assert_eq!((code, word(&bytes, 0)), (lock_ahead::ADVISE, Some(0x1ADF_1CE0)));
        let advice =
            |it| Some((half(it, 0)?, half(it, 2)?, word(it, 4)?, word(it, 8)?..word(it, 16)? + 1));
        bytes[32..].chunks(32).take(word(&bytes, 4).unwrap() as usize).filter_map(advice).collect()
    };
    file.asked.take().into_iter().map(decode).collect()
}

#[test]
fn locks_are_asked_for_a_batch_ahead_of_the_writes() {
    let (file, hints) = (Fake::default(), "romio_lustre_cb_lock_ahead_num_extents=2");
    let announcement = Announcement::new(&Hints::from_list(hints));
    assert!(announcement.replace(&file, Direction::Write, vec![0..10, 20..30, 40..50]));
    announcement.reach(&file, 0);
    assert_eq!(advices(&file), [vec![(3, 0, 0, 0..2)], vec![(4, 2, 0, 0..10), (4, 2, 1, 20..30)]]);
    [20, 40].into_iter().for_each(|offset| announcement.reach(&file, offset));
    assert!(announcement.replace(&file, Direction::Write, Vec::new()));
    assert_eq!(advices(&file), [[(4, 2, 0, 40..50)], [(3, 0, 2, 0..2)]]);
}

#[test]
fn after_a_refusal_locks_grow_again_and_the_server_is_left_alone() {
    let file = Fake { refusals: vec![(1, Errno::OPNOTSUPP)], ..Fake::default() };
    let announcement = Announcement::new(&Hints::default());
    for _ in 0..2 {
        assert!(!announcement.replace(&file, Direction::Read, vec![0..10, 20..30]));
    }
    assert_eq!(
        advices(&file)[1..],
        [vec![(4, 1, 0, 0..10), (4, 1, 1, 20..30)], vec![(3, 0, 2, 0..2)]]
    );
}

#[test]
fn plain_layouts_are_read() {
    assert_eq!(read(plain(false, 1, 1 << 20, 2, &[7, 8])), Some((1 << 20, 2, Some(7))));
    assert_eq!(read(plain(true, 0x201, 1 << 16, 2000, &[5; 2000])), Some((1 << 16, 2000, Some(5))));
}

#[test]
fn a_composite_layout_is_its_last_striped_component() {
    let on_metadata_server = (0x10, plain(false, 0x100, 1 << 16, 0, &[]));
    let narrow = (0x10, plain(true, 1, 1 << 20, 1, &[9]));
    let wide = (0, plain(false, 1, 4 << 20, 0xFFFF, &[]));
    let extension = (0x40, plain(false, 1, 65536, 3, &[]));
    let all = [on_metadata_server, narrow, wide, extension];
    assert_eq!(read(composite(&all)), Some((4 << 20, 48, None)));
    assert_eq!(read(composite(&all[..2])), Some((1 << 20, 1, Some(9))));
    assert_eq!(read(composite(&all[..1])), None);
}

#[test]
fn other_answers_give_no_stripes() {
    let mut foreign = plain(false, 1, 1 << 20, 2, &[0, 1]);
    put(&mut foreign, 0, &0x0BD7_0BD0u32.to_ne_bytes());
    assert_eq!(read(foreign), None);
    assert_eq!(read(plain(false, 1, 0, 2, &[0, 1])), None);
    let mut astray = composite(&[(0, plain(false, 1, 1 << 20, 1, &[0]))]);
    put(&mut astray, 32 + 24, &u32::MAX.to_ne_bytes());
    assert_eq!(read(astray), None);
    let bare = Fake { refusals: vec![(0, Errno::NODATA)], ..Fake::default() };
    assert_eq!(Description::of(&bare).unwrap().layout(|_| None), None);
}

#[test]
fn no_request_reaches_another_file_system() {
    let error = ask(&File::open("/dev/null").unwrap(), GET_STRIPE, &[]).unwrap_err();
    assert_eq!(error.kind(), io::ErrorKind::Unsupported);
}
