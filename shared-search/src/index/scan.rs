//! Comparing a query with every stored vector, by the widest instructions that this processor has.

use rten_simd::{Isa, SimdOp};

pub const SCALE_BYTES: usize = 4;
/// Under this many bytes for each, another thread costs more than it saves.
const BYTES_PER_THREAD: usize = 4 << 20;

struct Scan<'a> {
    rows: &'a [u8],
    query: &'a [i16],
    products: &'a mut [f32],
}

impl SimdOp for Scan<'_> {
    type Output = ();

    /// It is compiled once for each set of instructions. With no checks for overflow, the compiler vectorises it.
    #[inline(always)]
    fn eval<I: Isa>(self, _: I) {
        for (row, product) in self.rows.chunks_exact(SCALE_BYTES + self.query.len()).zip(self.products) {
            let Some((scale, components)) = row.split_first_chunk() else { continue };
            let mut sum = 0i32;
            for (stored, asked) in components.iter().zip(self.query) {
                sum = sum.wrapping_add(i32::from(*stored as i8).wrapping_mul((*asked).into()));
            }
            *product = sum as f32 * f32::from_le_bytes(*scale);
        }
    }
}

/// The dot product of `query` with each of `rows`, which are as `pack` writes them.
pub fn products(rows: &[u8], query: &[i16]) -> Vec<f32> {
    let width = SCALE_BYTES + query.len();
    let mut products = vec![0.0; rows.len() / width];
    let share = products.len().div_ceil((rows.len() / BYTES_PER_THREAD).clamp(1, crate::cores())).max(1);
    let mut scans = rows.chunks(share * width).zip(products.chunks_mut(share)).map(|(rows, products)| Scan {
        rows,
        query,
        products,
    });
    std::thread::scope(|scope| {
        let own = scans.next();
        scans.for_each(|scan| drop(scope.spawn(|| scan.dispatch())));
        own.map(Scan::dispatch)
    });
    products
}
