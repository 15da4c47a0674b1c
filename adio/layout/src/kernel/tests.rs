//! Every set of kernels that runs here, against a loop over bytes.

use super::available;
use crate::Runs;

fn check(runs: Runs<'_>, span: usize) {
    let mut places = Vec::new();
    runs.for_each(|offset, len| places.extend(offset as usize..offset as usize + len as usize));
    let mut source: Vec<u8> = (0..span).map(|i| (i % 251) as u8).collect();
    let want: Vec<u8> = places.iter().map(|&i| source[i]).collect();
    let mut restored = vec![255; span];
    places.iter().for_each(|&i| restored[i] = source[i]);

    for kernels in available() {
        let (mut packed, mut spread) = (vec![255; want.len() + 1], vec![255; span]);
        // SAFETY: the runs lie within `span`, and `packed` holds them all.
        unsafe {
            (kernels.gather)(source.as_mut_ptr(), &runs, packed.as_mut_ptr());
            (kernels.scatter)(spread.as_mut_ptr(), &runs, packed.as_mut_ptr());
        }
        assert_eq!(packed.pop(), Some(255), "{} overran with {runs:?}", kernels.name);
        assert_eq!(packed, want, "{} gathering {runs:?}", kernels.name);
        assert_eq!(spread, restored, "{} scattering {runs:?}", kernels.name);
    }
}

#[test]
fn strided_blocks_of_every_length_move_exactly() {
    for len in (1..=260).chain([1024, 2047, 2048, 5000]) {
        for (count, gap) in [(1, 0), (5, 3), (37, len)] {
            let stride = (len + gap) as i64;
            let span = (count * (len + gap) + 9) as usize;
            check(Runs::Strided { offset: 7, len, count, stride }, span);
            check(
                Runs::Strided {
                    offset: 1 + (count as i64 - 1) * stride,
                    len,
                    count,
                    stride: -stride,
                },
                span,
            );
        }
    }
}

#[test]
fn listed_blocks_of_every_length_move_exactly() {
    let sums: Vec<u64> = (0..300).map(|i| 11 + i * (i + 1) / 2).collect();
    let offsets: Vec<i64> = sums[..299].iter().zip(0..).map(|(&sum, i)| sum as i64 + i).collect();
    check(Runs::Listed { origin: -5, offsets: &offsets, sums: &sums }, 46_000);
}

#[test]
fn swapping_makes_each_number_big_endian() {
    for width in [1, 2, 4, 8, 16] {
        let from: Vec<u8> = (0..width * 77).map(|i| i as u8).collect();
        let mut want = from.clone();
        if cfg!(target_endian = "little") {
            want.chunks_mut(width).for_each(<[u8]>::reverse);
        }
        for kernels in available() {
            let mut got = vec![0; from.len()];
            // SAFETY: these kernels run on this processor.
            unsafe { (kernels.swap)(width, &from, &mut got) };
            assert_eq!(got, want, "{} at width {width}", kernels.name);
        }
    }
}
