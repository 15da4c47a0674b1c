//! The encoding against offsets taken from Lustre's header, and the logic against a stand-in.

use std::cell::RefCell;

use rustix::io::Errno;

use super::*;

/// A file that records its last request and gives a fixed answer.
struct Fake {
    answer: Result<Vec<u8>, Errno>,
    asked: RefCell<Option<(u32, Vec<u8>)>>,
}

impl Fake {
    fn answering(answer: Result<Vec<u8>, Errno>) -> Self {
        Self { answer, asked: RefCell::new(None) }
    }
}

impl Control for Fake {
    fn control(&self, request: u32, buffer: &mut [u8; MAX_LAYOUT_LEN]) -> io::Result<()> {
        self.asked.replace(Some((request, buffer[..32].to_vec())));
        let answer = self.answer.clone()?;
        buffer[..answer.len()].copy_from_slice(&answer);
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

/// The unit, targets and first target that an answer gives, where there are 48 targets.
fn read(answer: Vec<u8>) -> Option<(u64, u64, Option<u64>)> {
    let file = Fake::answering(Ok(answer));
    let found = layout(&file, || Some(48));
    assert_eq!(file.asked.take().unwrap().0, GET_STRIPE);
    found.map(|it| (it.striping.unit, it.striping.targets, it.first_target))
}

fn request(pairs: &[(&str, &str)]) -> Option<Request> {
    Request::from_hints(&Hints::from_pairs(pairs.iter().copied()))
}

#[test]
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
fn requests_have_the_numbers_of_the_header() {
    assert_eq!([SET_STRIPE, GET_STRIPE, COUNT_TARGETS], [0x4008_669A, 0x4008_669B, 0x8008_66A8]);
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
    let hints = [("striping_unit", "4m"), ("striping_factor", "12"), ("start_iodevice", "3")];
    let bytes: [u8; 32] = request(&hints).unwrap().encode().try_into().unwrap();
    // SAFETY: the sizes are equal, and integers take any bits.
    let md = unsafe { std::mem::transmute::<[u8; 32], UserMd>(bytes) };
    assert_eq!(
        (md.magic, md.pattern, md.size, md.count, md.offset),
        (0x0BD1_0BD0, 1, 4 << 20, 12, 3)
    );
}

#[test]
fn hints_become_a_layout_that_lustre_takes() {
    assert_eq!(request(&[("striping_unit", "0"), ("cb_nodes", "2")]), None);
    let unit = |text| request(&[("striping_unit", text)]).unwrap();
    assert_eq!(unit("1"), Request { unit: 65536, count: 0xFFFF, first_target: 0xFFFF });
    assert_eq!(unit("65537").unit, 131_072);
    assert_eq!(unit("4g").unit, 0xFFFF_0000);
    let first = |name| request(&[(name, "3")]);
    assert_eq!(first("romio_lustre_start_iodevice"), first("start_iodevice"));
    let all = request(&[("striping_factor", "-1"), ("start_iodevice", "-1")]);
    assert_eq!(all, Some(Request { unit: 0, count: 0xFFFF, first_target: 0xFFFF }));
    assert_eq!(request(&[("striping_unit", "1m"), ("striping_factor", "0")]).unwrap().count, 0);
}

#[test]
fn creation_reopens_only_if_the_layout_is_refused() {
    let how = OpenMode { read: true, write: true, create: true, exclusive: true };
    let request = request(&[("striping_factor", "4")]).unwrap();
    for (answer, reopens) in
        [(Ok(vec![]), false), (Err(Errno::EXIST), false), (Err(Errno::INVAL), true)]
    {
        let opens = RefCell::new(Vec::new());
        let open = |how: OpenMode, flags| {
            opens.borrow_mut().push((how.exclusive, flags));
            Ok(Fake::answering(answer.clone()))
        };
        let file = request.create(how, open).unwrap();
        let expected = [(true, DELAY_CREATE), (false, OFlags::empty())];
        assert_eq!(opens.take(), expected[..1 + usize::from(reopens)]);
        assert_eq!(file.asked.take(), (!reopens).then(|| (SET_STRIPE, request.encode())));
    }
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
    assert_eq!(layout(&Fake::answering(Err(Errno::NODATA)), || None), None);
}

#[test]
fn no_request_reaches_another_file_system() {
    let error = ask(&File::open("/dev/null").unwrap(), GET_STRIPE, &[]).unwrap_err();
    assert_eq!(error.kind(), io::ErrorKind::Unsupported);
}
